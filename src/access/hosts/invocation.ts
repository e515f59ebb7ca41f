import { once, type EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { quote } from 'shlex';
import { bytes } from '../../core/format.ts';
import type { VerbResult } from '../access.ts';
import { AccessError } from '../failure.ts';
import { boundary, framed, type Verb } from './verb.ts';
import { verbs, type VerbName } from './verbs.ts';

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
    input: `shift\nexport LC_ALL=C PATH="$PATH:/usr/local/bin:/usr/sbin:/sbin"\n${framed(verb.script)}`,
  };
}

export interface Running {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Emits `close` with the exit code. */
  process: EventEmitter;
}

/** With no boundary the verb never started, and all of the text is the reason. */
function unframed(text: string): string {
  const [, ...parts] = text.split(`${boundary}\n`);
  return parts.length === 0 ? text : parts.slice(0, Math.max(1, parts.length - 1)).join('');
}

/** Why the verb did not start, if sudo or the forced command says so. */
function refusalIn(stderr: string): string | undefined {
  if (stderr.includes(boundary)) return undefined;
  const forced = /planeprobe-host: (?<why>.{1,300})/.exec(stderr)?.groups?.why;
  if (forced) return `the forced command refuses: ${forced}`;
  const sudo = stderr
    .split('\n')
    .filter((line) => !line.includes('unable to resolve host'))
    .findLast((line) => /\bsudo(?:-rs)?: |not allowed to execute|not in the sudoers/.test(line));
  return sudo && `sudo does not run the verb (${sudo.slice(0, 200)}): allow it, or set ssh.sudo to false`;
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
  if (typeof code !== 'number') throw new AccessError('unreachable', 'the command was cut off');
  const errors = String(Buffer.concat(err));
  if (code !== 0 && errors.includes('planeprobe-host: this host has no verb of that name')) {
    throw new AccessError('absent', 'the forced command is from an earlier release: run the playbook again');
  }
  const refusal = code !== 0 && refusalIn(errors);
  if (refusal) throw new AccessError('denied', refusal);
  return { code, stdout: unframed(String(Buffer.concat(out))), stderr: unframed(errors) };
}

/** A verb's output, or its last error line as an error. */
export function outputOf({ code, stdout, stderr }: VerbResult): string {
  if (code === 0) return stdout;
  const message = stderr.trim().split('\n').at(-1)?.slice(0, 200) || `exit code ${String(code)}`;
  if (/permission denied|not permitted|insufficient permissions/i.test(message)) {
    throw new AccessError('denied', `${message} (needs root: set ssh.sudo)`);
  }
  throw new AccessError(/not found|no such file/i.test(message) ? 'absent' : 'failed', message);
}
