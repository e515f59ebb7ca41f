import { parseEventRow } from '../event-row.ts';
import type { LogEntry } from '../log-entry.ts';

/** A line that reports an error. */
export interface ErrorMessage {
  level: 'error' | 'fatal';
  /** Without the head of its format. */
  text: string;
  /** The same for all lines that one statement of the program writes. */
  template: string;
}

const plainFatal = /^(?:panic: |fatal error: |FATA\[|[\d: .-]{26} C \| )/;
const plainError = /^(?:[Ee]rror(?::| from server)|ERRO\[|[\d: .-]{26} E \| )/;

/** Names, numbers and addresses differ between the lines of one error. */
function masked(text: string): string {
  return text
    .slice(0, 300)
    .replace(/"[^"]*"|\S*[\d/]\S*/g, '_')
    .slice(0, 50);
}

function plainErrorIn(line: string): ErrorMessage | null {
  const event = parseEventRow(line);
  const isFatal = plainFatal.test(line);
  if (!isFatal && !event?.isWarning && !plainError.test(line)) return null;
  const text = event?.text ?? line.replace(/^[\d: .-]{26} [A-Z] \| /, '');
  return { level: isFatal ? 'fatal' : 'error', text, template: masked(text) };
}

export function messageOf({ message, fields }: LogEntry): string {
  const error = fields.get('error') ?? fields.get('err');
  if (!error) return message;
  // These say nothing that the error does not.
  return /^(?:Unhandled Error|command failed)$/.test(message) ? error : `${message}: ${error}`;
}

function levelOf({ level, message, fields }: LogEntry): ErrorMessage['level'] | null {
  if (level === 'fatal' || message.startsWith('command failed')) return 'fatal';
  // etcd logs most of its errors as warnings.
  const isError = level === 'warning' ? fields.has('error') || fields.has('err') : level === 'error';
  return isError ? 'error' : null;
}

/** klog's file and line tell a statement. One line of etcd logs for many, so zap's message counts too. */
function templateOf({ format, caller, message }: LogEntry): string {
  if (caller === null) return masked(message);
  return format === 'klog' ? caller : `${caller} ${masked(message)}`;
}

export function errorIn(line: string, entry: LogEntry | null): ErrorMessage | null {
  if (!entry) return plainErrorIn(line);
  const level = levelOf(entry);
  return level && { level, text: messageOf(entry), template: templateOf(entry) };
}
