import { destination, pino, stdTimeFunctions } from 'pino';
import type { Logger } from 'pino';
import { redactAll } from '../../core/redact.ts';

/** JSON lines on standard error. */
export function createLog(): Logger {
  // The log may lie on the disk that has just filled up. Lines wait, up to a limit, and are then dropped.
  const stream = destination({ dest: process.stderr.fd, sync: false, maxLength: 2 ** 20 });
  stream.on('error', () => undefined);
  const streamWrite = (line: string): string => `${JSON.stringify(redactAll(JSON.parse(line)))}\n`;
  return pino(
    {
      hooks: { streamWrite },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    stream,
  );
}
