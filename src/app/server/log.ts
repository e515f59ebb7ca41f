import { destination, pino, stdTimeFunctions } from 'pino';
import type { Logger } from 'pino';

/** JSON lines on standard error. */
export function createLog(): Logger {
  // The log may lie on the disk that has just filled up. Lines wait, up to a limit, and are then dropped.
  const stream = destination({ dest: process.stderr.fd, sync: false, maxLength: 2 ** 20 });
  stream.on('error', () => undefined);
  return pino({ timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } }, stream);
}
