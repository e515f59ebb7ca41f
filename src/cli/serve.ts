import { destination, pino, stdTimeFunctions } from 'pino';
import { serve } from '../server/serve.ts';
import { resolveTarget } from './target.ts';
import type { TargetOptions } from './target.ts';

export async function run(options: TargetOptions): Promise<number> {
  // The log may lie on the disk that has just filled up. Lines wait, up to a limit, and are then dropped.
  const stream = destination({ dest: process.stderr.fd, sync: false, maxLength: 2 ** 20 }).on(
    'error',
    () => undefined,
  );
  const log = pino(
    { timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    stream,
  );
  await serve(() => resolveTarget(options, (taken) => log.info(taken)), log);
  return 0;
}
