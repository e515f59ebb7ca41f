import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onExit } from 'signal-exit';
import { z } from 'zod';
import { codeOf } from '../../core/errors.ts';
import { bytes, millis } from '../../core/format.ts';
import { parseJson } from '../../core/json.ts';
import { AccessError } from '../failure.ts';

const deadlineMs = 10_000;
const maxOutputBytes = 2 ** 20;
/** A plugin that failed, or whose credential is refused, is not run again sooner than this. */
const pauseMs = 30_000;

export interface ExecCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
}

const outputSchema = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(
      (status) => Boolean(status.token) || Boolean(status.clientCertificateData && status.clientKeyData),
    ),
});
type Credential = z.infer<typeof outputSchema>['status'];

/** The plugin's output is never quoted, since it may hold a credential. */
function pluginError({ command }: ExecCommand, problem: string): AccessError {
  return new AccessError('login', `the kubeconfig's exec plugin ${command} ${problem}: try it with kubectl`);
}

async function run(exec: ExecCommand): Promise<Credential> {
  // In a process group of its own, so that what a script has started ends with it.
  const child = spawn(exec.command, exec.args, {
    env: { ...process.env, ...exec.env },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  let [output, problem] = ['', ''];
  const stop = (why: string): void => {
    problem = why;
    child.stdout.destroy();
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has just ended.
    }
  };
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    output += text;
    if (output.length > maxOutputBytes) stop(`printed more than ${bytes(maxOutputBytes)}`);
  });
  const timer = setTimeout(stop, deadlineMs, `did not finish within ${millis(deadlineMs)}`);
  const release = onExit(() => stop('was stopped'));
  await once(child, 'close').catch((error: unknown) => {
    problem = codeOf(error) === 'ENOENT' ? 'was not found' : 'could not be started';
  });
  clearTimeout(timer);
  release();
  if (!problem && child.exitCode !== 0)
    problem = `failed (${child.signalCode ?? `exit code ${child.exitCode}`})`;
  const credential = problem ? undefined : outputSchema.safeParse(parseJson(output)).data?.status;
  if (!credential) throw pluginError(exec, problem || 'printed no credential');
  return credential;
}

/** Runs a kubeconfig's `exec` plugin once for all requests, and again when its credential expires. */
export class ExecPlugin {
  readonly exec: ExecCommand;
  #result: Promise<Credential> | undefined;
  #renewAt = 0;
  #pauseEndsAt = Infinity;

  constructor(exec: ExecCommand) {
    this.exec = exec;
  }

  credential(): Promise<Credential> {
    if (this.#result && Date.now() < this.#renewAt) return this.#result;
    this.#renewAt = this.#pauseEndsAt = Infinity;
    this.#result = run(this.exec);
    const hold = (expiresAt: number): void => {
      this.#pauseEndsAt = Date.now() + pauseMs;
      this.#renewAt = expiresAt > Date.now() ? expiresAt : this.#pauseEndsAt;
    };
    this.#result.then(
      ({ expirationTimestamp }) => hold(expirationTimestamp ? Date.parse(expirationTimestamp) : Infinity),
      () => hold(0),
    );
    return this.#result;
  }

  /** After a 401. */
  forget(): void {
    this.#renewAt = Math.min(this.#renewAt, this.#pauseEndsAt);
  }
}
