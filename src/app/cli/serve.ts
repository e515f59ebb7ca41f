import { setFlagsFromString } from 'node:v8';
import type { TargetOptions } from './flags.ts';

export async function run(options: TargetOptions): Promise<number> {
  // It may share a master that is short of memory, so V8's heap is kept small before the libraries load. Code that
  // runs once a round never earns back what the optimising compiler spends on it.
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30 --max-opt=1');
  const [{ resolveTarget }, { serve }] = await Promise.all([
    import('./target.ts'),
    import('../server/serve.ts'),
  ]);
  await serve((log) => resolveTarget(options, (taken) => log.info(taken)));
  return 0;
}
