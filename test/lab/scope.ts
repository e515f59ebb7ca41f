import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { freemem, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { program } from './programs/find.ts';

/** A tmpfs keeps other work on this machine out of etcd's fsync times. Containers often have a tiny one. */
function quietFolder(): string {
  try {
    const { bavail, bsize } = statfsSync('/dev/shm');
    // What lies there takes memory: 128 MB for each member's log.
    if (Math.min(bavail * bsize, freemem()) > 3 * 2 ** 30) return '/dev/shm';
  } catch {
    // There is none.
  }
  return tmpdir();
}

/**
 * Owns a temporary folder and whatever is started for it. A separate process, the janitor, does the
 * cleaning, so `stop()`, Ctrl-C and SIGKILL all end the same way and no signal handler is needed.
 */
export class Scope {
  readonly dir = mkdtempSync(join(quietFolder(), 'planeprobe-lab-'));
  readonly #janitor: ChildProcess;
  readonly #closers: (() => unknown)[] = [];
  #steps = 0;
  #stopped?: Promise<void>;

  constructor() {
    // Other accounts on lab hosts have to reach files in here.
    chmodSync(this.dir, 0o711);
    mkdirSync(join(this.dir, '.undo'), { mode: 0o700 });
    const script = fileURLToPath(new URL('janitor.sh', import.meta.url));
    this.#janitor = spawn('sh', [script, this.dir, program('ps')], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#janitor.unref();
    (this.#janitor.stdin as Socket).unref();
  }

  /** Leaves a shell command for the janitor. The result withdraws it. */
  undo(command: string): () => void {
    const file = join(this.dir, '.undo', String(this.#steps++).padStart(6, '0'));
    writeFileSync(file, command);
    return () => rmSync(file, { force: true });
  }

  /** For what lives in this process, such as sockets and timers. */
  onStop(close: () => unknown): void {
    this.#closers.push(close);
  }

  /** Writes a file under the scope's folder and returns its path. */
  write(name: string, content: string | Buffer, mode = 0o644): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode });
    return path;
  }

  get stopped(): boolean {
    return this.#stopped !== undefined;
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#close());
  }

  async #close(): Promise<void> {
    await Promise.allSettled(this.#closers.map(async (close) => close()));
    this.#janitor.ref();
    this.#janitor.stdin?.end();
    if (this.#janitor.exitCode === null && this.#janitor.signalCode === null)
      await once(this.#janitor, 'exit');
  }
}

/** Builds something in a new scope, and leaves nothing behind if that fails. */
export async function inScope<T>(build: (scope: Scope) => Promise<T>): Promise<T> {
  const scope = new Scope();
  try {
    return await build(scope);
  } catch (error) {
    await scope.stop();
    throw error;
  }
}
