import { parseDocument } from 'yaml';
import { redactProvisioning } from '../../../core/redact.ts';
import { unescape } from '../../../parse/log-fields.ts';
import type { KubesprayFailure } from '../observations.ts';
import { isReadyWait } from '../rules/kubespray-advice.ts';

const wanted = ['msg', 'stderr', 'module_stderr', 'stdout', 'censored'] as const;
type Result = Partial<Record<(typeof wanted)[number], string>>;

function pick(read: (key: string) => unknown): Result {
  const entries = wanted.map((key) => [key, read(key)] as const);
  return Object.fromEntries(entries.filter(([, text]) => typeof text === 'string'));
}

function fromJson(text: string): Result {
  try {
    const whole = JSON.parse(text.slice(0, text.lastIndexOf('}') + 1)) as Record<string, unknown>;
    return pick((key) => whole[key]);
  } catch {
    // Cut or mixed with other output: the strings that closed are still whole.
    const pairs = text.matchAll(/(?<!\\)"(?<key>\w{1,20})": ?"(?<quoted>(?:[^"\\]|\\.)*)"/g);
    const found = new Map([...pairs].map(({ groups }) => [groups?.key, unescape(groups?.quoted ?? '')]));
    return pick((key) => found.get(key));
  }
}

function fromYaml(lines: string[]): Result {
  const document = parseDocument(lines.join('\n'), { schema: 'failsafe', uniqueKeys: false });
  return pick((key) => document.get(key));
}

/** The line of a command's standard error that says what went wrong, rather than a warning or a stack trace. */
function decisiveLines(stderr: string): string {
  const lines = stderr
    .split('\n')
    .filter((line) => !/^\s*(?:$|[IW]\d{4} |\[WARNING|To see the stack)/.test(line));
  const errors = lines.filter((line) => /error|fatal|fail|refused|denied|^E:/i.test(line));
  return (errors.length > 0 ? errors.slice(0, 3) : lines.slice(-2)).join('\n');
}

function messageOf({ msg = '', stderr, module_stderr, censored }: Result): string | null {
  if (censored !== undefined) return 'the result is hidden by no_log';
  const parts = [msg, decisiveLines(stderr ?? module_stderr ?? '')]
    .map(redactProvisioning)
    .filter((part) => part !== '');
  return (parts.length > 1 && /non-zero return code/.test(msg) ? parts.slice(1) : parts).join(': ') || null;
}

const signatures: [RegExp, KubesprayFailure['signature']][] = [
  [/Destination directory \S*\/usr\/local\/share\/ca-certificates does not exist/, 'usr-local-hidden'],
  [/(?:localhost|127\.0\.0\.1|\[::1\]):8080\b.{0,200}refused/, 'no-kubeconfig'],
  [/Ansible must be between/, 'ansible-version'],
  [/Missing sudo password|Incorrect sudo password|sudo: a password is required/, 'sudo'],
  [/Could not get lock \/var\/lib\/(?:dpkg|apt)|Failed to lock apt/, 'package-lock'],
];

/** That task prints the Ready condition of every control plane node. */
function readyWaitSignature(stdout: string): KubesprayFailure['signature'] {
  const statuses = [...stdout.matchAll(/"status": ?"(?<status>\w+)"/g)].map(({ groups }) => groups?.status);
  if (statuses.length === 0) return null;
  const noCni = stdout.includes('NetworkPluginNotReady') && statuses.every((status) => status === 'False');
  return noCni ? 'no-cni' : 'node-not-ready';
}

const maxChars = 256_000;
const widestTerminal = 320;

/** What follows `=>` on a failed task: JSON on one line or several, or YAML on the lines below. */
export class TaskResult {
  readonly #first: string;
  readonly #rest: string[] = [];
  /** The lengths of the whole lines, which show where a terminal has wrapped one. */
  readonly #widths: number[];
  #chars = 0;

  constructor(first: string, width: number) {
    this.#first = first;
    this.#widths = [width];
  }

  /** False if the line is no part of it. */
  add(text: string): boolean {
    if (!this.#belongs(text)) return false;
    this.#chars += text.length + 1;
    if (this.#chars < maxChars) {
      this.#rest.push(text);
      this.#widths.push(text.length);
    }
    return true;
  }

  read(task: string): Pick<KubesprayFailure, 'message' | 'signature'> {
    const result = this.#first.startsWith('{') ? fromJson(this.#joined()) : fromYaml(this.#rest);
    const text = Object.values(result).join('\n');
    const known = signatures.find(([pattern]) => pattern.test(text))?.[1];
    const signature = known ?? (isReadyWait(task) ? readyWaitSignature(result.stdout ?? '') : null);
    return { message: messageOf(result), signature };
  }

  #belongs(text: string): boolean {
    const last = this.#rest.at(-1) ?? this.#first;
    if (!this.#first.startsWith('{"')) return last !== '}' && /^(?:\s|\}?$)/.test(text);
    const [width = 0] = this.#widths;
    const filled = (this.#widths.at(-1) ?? 0) >= width - 2 && text.length <= width + 2;
    return filled && width <= widestTerminal && !/["\]\w]\}$/.test(last);
  }

  /** A line that was wrapped after a space has lost that space. */
  #joined(): string {
    const width = this.#first === '{' ? 0 : this.#widths.reduce((a, b) => Math.max(a, b));
    const gap = (at: number): string =>
      at < this.#rest.length && (this.#widths[at] ?? 0) < width ? ' ' : '';
    return [this.#first, ...this.#rest].map((piece, at) => piece + gap(at)).join('');
  }
}
