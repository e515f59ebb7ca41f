import type { TargetOptions } from '../../core/config/flags.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { InputError } from '../../core/errors.ts';
import { list } from '../../core/format.ts';
import { resolveTarget } from './target.ts';

/** For the commands about planned work. */
export async function resolveOneCluster(
  options: TargetOptions,
): Promise<{ cluster: ClusterConfig; dataDir: string }> {
  const { clusters, dataDir } = await resolveTarget(options);
  const [cluster, another] = clusters;
  if (!cluster || another) {
    const names = list(clusters.map(({ name }) => name));
    throw new InputError(`This is for one cluster, and the config has ${names}. Pick one with --cluster.`);
  }
  return { cluster, dataDir };
}
