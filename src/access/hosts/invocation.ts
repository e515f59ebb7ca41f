import { once } from 'node:events';
import type { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { quote } from 'shlex';
import { bytes } from '../../text/format.ts';
import type { VerbResult } from '../access.ts';
import { AccessError } from '../failure.ts';
import type { Verb } from './verb.ts';
import { verbs } from './verbs.ts';
import type { VerbName } from './verbs.ts';

const maxOutputBytes = 4 * 2 ** 20;

/**
 * The script travels on standard input, so the command line holds only the verb and its arguments. An ordinary
 * account runs that script; a forced command reads the line, and runs its own copy of the verb instead.
 */
export function invocation(
  name: VerbName,
  args: string[],
  sudo: boolean,
): { command: string; input: string } {
  const verb: Verb = verbs[name];
  const fits = verb.args.every((pattern, index) => new RegExp(`^(?:${pattern})$`).test(args[index] ?? ''));
  if (!fits || args.length !== verb.args.length) {
    throw new AccessError(
      'invalid',
      `"${args.join(' ').slice(0, 100)}" is not allowed as arguments of ${name}`,
    );
  }
  return {
    command: `${sudo && verb.root ? 'sudo -n ' : ''}sh -s -- ${[name, ...args].map(quote).join(' ')}`,
    input: `shift\nexport LC_ALL=C PATH="$PATH:/usr/local/bin:/usr/sbin:/sbin"\n{\n${verb.script}\n} </dev/null\n`,
  };
}

export interface Running {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Emits `close` with the exit code. */
  process: EventEmitter;
}

export async function finish(
  { stdin, stdout, stderr, process }: Running,
  input: string,
): Promise<VerbResult> {
  let size = 0;
  const collect = (stream: Readable): Buffer[] => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxOutputBytes) chunks.push(chunk);
      else
        process.emit('error', new AccessError('invalid', `the host sent more than ${bytes(maxOutputBytes)}`));
    });
    return chunks;
  };
  const [out, err] = [collect(stdout), collect(stderr)];
  stdin.end(input);
  const [code] = (await once(process, 'close')) as [number | null | undefined];
  const result = {
    code: code ?? null,
    stdout: String(Buffer.concat(out)),
    stderr: String(Buffer.concat(err)),
  };
  if (result.code === 1 && /^sudo: |not allowed to execute|not in the sudoers/m.test(result.stderr)) {
    throw new AccessError('denied', 'sudo wants a password or refuses: allow it, or set ssh.sudo to false');
  }
  const refusal = result.code === 126 && /^planeprobe-host: (.{1,300})/m.exec(result.stderr)?.[1];
  if (refusal) throw new AccessError('denied', `the forced command refuses: ${refusal}`);
  if (result.code === null) throw new AccessError('unreachable', 'the command was cut off');
  return result;
}

/** A verb's output, or its last complaint as an error. */
export function outputOf({ code, stdout, stderr }: VerbResult): string {
  if (code === 0) return stdout;
  const complaint = stderr.trim().split('\n').at(-1)?.slice(0, 200) || `exit code ${String(code)}`;
  if (/permission denied|not permitted|insufficient permissions/i.test(complaint)) {
    throw new AccessError('denied', `${complaint} (needs root: set ssh.sudo)`);
  }
  throw new AccessError(/not found|no such file/i.test(complaint) ? 'absent' : 'failed', complaint);
}
