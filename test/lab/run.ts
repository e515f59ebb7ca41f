import { spawn } from 'node:child_process';

export interface RunOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  timeoutMs?: number;
  /** False returns a failure's result instead of throwing. */
  check?: boolean;
}

export interface Result {
  stdout: string;
  stderr: string;
  /** Null after a signal or a time-out. */
  code: number | null;
}

/** The caller's environment, less what would point a program at the caller's own cluster or proxy. */
export function cleanEnv(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const foreign = /^(ETCD(CTL)?_|KUBE|NOTIFY_SOCKET$|(https?|all)_proxy$)/i;
  const kept = Object.entries(process.env).filter(([name]) => !foreign.test(name));
  return { ...Object.fromEntries(kept), PATH: `${process.env.PATH}:/usr/sbin:/sbin`, ...extra };
}

/** Runs a short command to its end. */
export function run(argv: string[], options: RunOptions = {}): Promise<Result> {
  const { input, env, cwd, timeoutMs = 60_000, check = true } = options;
  return new Promise((resolve, reject) => {
    const child = spawn(argv[0]!, argv.slice(1), { env: cleanEnv(env), cwd, detached: true });
    // The whole group, since a wrapper such as nsenter would leave its child holding the pipes.
    const timer = setTimeout(() => signal(-child.pid!, 'SIGKILL'), timeoutMs);
    let [stdout, stderr] = ['', ''];
    child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    child.stdin.on('error', () => {}).end(input);
    child.on('error', (error) => {
      clearTimeout(timer);
      reject(error);
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      if (code === 0 || !check) resolve({ stdout, stderr, code });
      else reject(new Error(`${stderr.trim() || stdout.trim()}\n(${code ?? 'killed'}: ${argv.join(' ')})`));
    });
  });
}

/** Signals a process, or a group by its negative ID, that may have ended already. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** `{ a: 1, b: undefined }` as `['--a=1']`. */
export const asFlags = (flags: Record<string, string | number | boolean | undefined>): string[] =>
  Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
