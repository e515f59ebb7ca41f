import { setFlagsFromString } from 'node:v8';
import type { ServeOptions } from '../../core/config/flags.ts';
import { flagValue } from './flag-value.ts';

export async function run(options: ServeOptions): Promise<number> {
  // It may share a master that is short of memory, so V8's heap is kept small before the libraries load. Code that
  // runs once a round never earns back what the optimising compiler spends on it.
  const tune = (): void =>
    setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30 --max-opt=1');
  tune();
  // V8 puts the growth factor back to 2 whenever it starts a thread.
  process.on('worker', (worker) => worker.once('online', tune));
  const [{ resolveTarget }, { serve }, { hostNames }] = await Promise.all([
    import('./target.ts'),
    import('../server/serve.ts'),
    import('../../core/config/values.ts'),
  ]);
  const allowedHosts = flagValue('--allowed-hosts', hostNames.optional(), options.allowedHosts?.split(','));
  await serve(async (log) => {
    const config = await resolveTarget(options, (taken) => log.info(taken));
    config.web.allowedHosts = allowedHosts ?? config.web.allowedHosts;
    config.web.allowAnonymous = options.allowAnonymous ?? config.web.allowAnonymous;
    return config;
  });
  return 0;
}
