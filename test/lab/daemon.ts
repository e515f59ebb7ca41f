import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { program } from './programs/find.ts';
import { cleanEnv, signal } from './run.ts';
import type { Scope } from './scope.ts';
import { Service } from './service.ts';
import { Hopeless } from './wait.ts';

export interface DaemonOptions {
  /** Takes standard output and standard error, appended. */
  logFile: string;
  env?: NodeJS.ProcessEnv;
  /** Goes before the command line. */
  wrapper?: string[];
  /** Whether the wrapper stays as the program's parent, as it must to enter a PID namespace. */
  forks?: boolean;
}

function childrenOf(pid: number): number[] {
  const { stdout } = spawnSync(program('ps'), ['-o', 'pid=', '--ppid', String(pid)], { encoding: 'utf8' });
  return stdout.split('\n').filter(Boolean).map(Number);
}

const descendantsOf = (pid: number): number[] =>
  childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);

/** A long-running process that ends with its scope. It starts at once. */
export class Daemon extends Service {
  readonly logFile: string;
  readonly #scope: Scope;
  readonly #options: DaemonOptions;
  #child?: ChildProcess;
  #exit: Promise<unknown> = Promise.resolve();

  constructor(scope: Scope, argv: string[], options: DaemonOptions) {
    super(argv);
    this.logFile = options.logFile;
    this.#scope = scope;
    this.#options = options;
    this.start();
  }

  get running(): boolean {
    return this.#child !== undefined;
  }

  /** The program's ID as this process sees it. */
  get pid(): number | undefined {
    const pid = this.#child?.pid;
    return pid && this.#options.forks ? childrenOf(pid)[0] : pid;
  }

  start(): void {
    if (this.#child) return;
    if (this.#scope.stopped) throw new Hopeless('The lab has stopped');
    mkdirSync(dirname(this.logFile), { recursive: true });
    const log = openSync(this.logFile, 'a');
    const [file, ...args] = [...(this.#options.wrapper ?? []), ...this.argv];
    const child = spawn(file!, args, {
      detached: true,
      stdio: ['ignore', log, log],
      env: cleanEnv(this.#options.env),
    });
    closeSync(log);
    const withdraw = child.pid ? this.#scope.undo(`end ${child.pid}`) : undefined;
    this.#child = child;
    this.#exit = new Promise((resolve) => child.on('exit', resolve).on('error', resolve)).then(() => {
      this.#child = undefined;
      withdraw?.();
    });
  }

  /** Ends it and waits. SIGKILL takes its descendants too; any other signal leaves them to the program. */
  async kill(name: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    const pid = this.pid ?? this.#child?.pid;
    if (!pid) return;
    const others = name === 'SIGKILL' ? descendantsOf(pid) : [];
    for (const target of [pid, ...others]) signal(target, name);
    this.thaw();
    await this.#exit;
  }

  /** The whole group, since nsenter stops when its child does. */
  thaw(): void {
    if (this.#child?.pid) signal(-this.#child.pid, 'SIGCONT');
  }
}
