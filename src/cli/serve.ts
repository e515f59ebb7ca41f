import { setFlagsFromString } from 'node:v8';
import type { TargetOptions } from './flags.ts';

export async function run(options: TargetOptions): Promise<number> {
  // It may share a master that is short of memory. This keeps V8's heap small, if set before the libraries load.
  setFlagsFromString('--optimize-for-size');
  const [{ resolveTarget }, { serve }] = await Promise.all([
    import('./target.ts'),
    import('../server/serve.ts'),
  ]);
  await serve((log) => resolveTarget(options, (taken) => log.info(taken)));
  return 0;
}
