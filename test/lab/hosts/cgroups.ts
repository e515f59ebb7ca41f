import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quote } from 'shlex';
import type { Scope } from '../scope.ts';

export interface Hierarchy {
  /** Where the machine mounts it. */
  mountPoint: string;
  /** The host's own group in it. */
  dir: string;
  /** Empty for cgroup v2. */
  controllers: string[];
}

const lines = (path: string) => readFileSync(path, 'utf8').trim().split('\n');

/** One host's group in every cgroup hierarchy of the machine. */
export class Cgroups {
  readonly hierarchies: Hierarchy[];
  readonly #scope: Scope;

  constructor(scope: Scope, hostName: string) {
    this.#scope = scope;
    const mounts = lines('/proc/self/mounts').map((line) => line.split(' '));
    const own = lines('/proc/self/cgroup');
    this.hierarchies = own.flatMap((line) => {
      const [, names = '', path = '/'] = line.split(':');
      const controllers = names.split(',').filter(Boolean);
      const mountPoint = mounts.find(([, , type, options = '']) =>
        names ? type === 'cgroup' && options.split(',').includes(controllers[0]!) : type === 'cgroup2',
      )?.[1];
      if (!mountPoint) return [];
      // Under the caller's own group, so that its limits hold. But v2 gives no controllers to the
      // children of a group that holds processes, so where v2 is all there is, start from the top.
      const parent = own.length === 1 ? mountPoint : join(mountPoint, path);
      return { mountPoint, controllers, dir: join(parent, `${basename(scope.dir)}-${hostName}`) };
    });

    for (const { dir, controllers } of this.hierarchies) {
      scope.undo(`remove_cgroup ${quote(dir)}`);
      mkdirSync(dir);
      // A new v1 cpuset has no processors, and takes no process until it does.
      for (const file of controllers.includes('cpuset') ? ['cpuset.cpus', 'cpuset.mems'] : []) {
        writeFileSync(join(dir, file), readFileSync(join(dirname(dir), file)));
      }
    }
  }

  /** Put before a command line to run it in these groups. */
  get prefix(): string[] {
    const joins = this.hierarchies.map(({ dir }) => `echo $$ >${quote(join(dir, 'cgroup.procs'))}`);
    return ['sh', '-ec', `${joins.join('; ')}; exec "$@"`, 'enter'];
  }

  /** Sets the first of these control files that exists, one for v1 and one for v2, and returns the undo. */
  limit(...choices: { file: string; value: string; lifted: string }[]): () => void {
    for (const { file, value, lifted } of choices) {
      const path = this.hierarchies.map(({ dir }) => join(dir, file)).find((each) => existsSync(each));
      if (!path) continue;
      // A throttled process is slow even to die.
      const withdraw = this.#scope.undo(`echo ${quote(lifted)} >${quote(path)}`);
      writeFileSync(path, value);
      return () => {
        if (!this.#scope.stopped) writeFileSync(path, lifted);
        withdraw();
      };
    }
    throw new Error(`This machine's cgroups have no ${choices.map(({ file }) => file).join(' or ')}`);
  }
}

/** Limits the memory of the container that a process of the lab runs in. */
export function limitMemory(pid: number, bytes: number): void {
  const groups = lines(`/proc/${pid}/cgroup`).map((line) => line.split(':'));
  const [, v1, path = ''] = groups.find(([, names]) => names === 'memory') ?? groups[0]!;
  if (!path.includes('planeprobe-lab-')) throw new Error(`Process ${pid} is not in a lab's cgroup`);
  const file = v1 ? join('memory', path, 'memory.limit_in_bytes') : join(path, 'memory.max');
  writeFileSync(join('/sys/fs/cgroup', file), String(Math.round(bytes)));
}
