import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Daemon } from '../daemon.ts';
import { Host } from '../host.ts';
import { cleanEnv } from '../run.ts';
import type { Scope } from '../scope.ts';
import { Cgroups } from './cgroups.ts';

const bootScript = fileURLToPath(new URL('boot.sh', import.meta.url));
const namespaces = ['--net', '--mount', '--uts', '--ipc', '--pid', '--cgroup'];

/** A machine of its own: network, processes, host name, cgroups, and a private copy of the system's folders. */
export class NamespaceHost extends Host {
  override readonly isolated = true;
  readonly cgroups: Cgroups;
  /** The name of its port on the bridge. */
  readonly link: string;
  /** Its process 1, as this process sees it. */
  pid = 0;
  #disks = 0;

  constructor(scope: Scope, name: string, address: string) {
    super(scope, name, address);
    this.cgroups = new Cgroups(scope, name);
    this.link = `port${address.split('.').at(-1)}`;
  }

  async boot(hostsFile: string): Promise<void> {
    const groups = this.cgroups.hierarchies.flatMap(({ mountPoint, dir }) => [mountPoint, dir]);
    const init = new Daemon(this.scope, ['sh', bootScript, this.name, this.dir, hostsFile, ...groups], {
      logFile: join(this.dir, 'boot.log'),
      wrapper: [...this.cgroups.prefix, 'unshare', ...namespaces, '--kill-child', '--mount-proc'],
      forks: true,
    });
    await init.until(() => init.log().includes('booted'), { intervalMs: 20 });
    this.pid = init.pid!;
    this.prefix = [...this.cgroups.prefix, 'nsenter', `--target=${this.pid}`, ...namespaces];
  }

  override path(path: string): string {
    return path;
  }

  // Not through /proc/PID/root, where an absolute symbolic link would lead out to the real machine.
  // And not in the host's cgroups, so that a starved host does not block this process.
  #onFiles(script: string, args: string[], input?: string | Buffer): string {
    const argv = [`--target=${this.pid}`, '--mount', 'sh', '-ec', script, 'sh', ...args];
    return execFileSync('nsenter', argv, {
      input,
      env: cleanEnv(),
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 2 ** 28,
    });
  }

  override writeFile(path: string, content: string | Buffer, mode = 0o644): string {
    this.#onFiles('mkdir -p "${1%/*}/"; cat >"$1"; chmod "$2" "$1"', [path, mode.toString(8)], content);
    return path;
  }

  override readFile(path: string): string {
    return this.#onFiles('cat "$1"', [path]);
  }

  /**
   * Mounts a new block device that is kept in memory. Unlike the machine's disk it is quiet, and unlike a
   * tmpfs it can be throttled. With no journal, every write is charged to the process that asked for it.
   */
  async mountDisk(path: string, megabytes = 8192): Promise<void> {
    const script = `truncate -s "$3"M "$1"
      mkfs.ext4 -q -m 0 -O ^has_journal -E lazy_itable_init=1 "$1"
      mkdir -p "$2"
      mount -o loop,noinit_itable,noatime "$1" "$2"
      rmdir "$2/lost+found"
      chmod 700 "$2"`;
    await this.exec([
      'sh',
      '-ec',
      script,
      'sh',
      join(this.dir, `disk-${++this.#disks}`),
      path,
      String(megabytes),
    ]);
  }

  /** Shows other text in place of a file, even one in /proc, and returns the undo. */
  async stage(path: string, content: string): Promise<() => Promise<void>> {
    const copy = this.writeFile(`/run/staged/${path.replaceAll('/', '-')}`, content);
    await this.exec(['mount', '--bind', copy, path]);
    return async () => void (await this.exec(['umount', '--lazy', path]));
  }
}
