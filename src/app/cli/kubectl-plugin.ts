import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { readKubeconfig } from '../../access/kube/kubeconfig-file.ts';
import type { TargetOptions } from '../../core/config/flags.ts';
import { InputError } from '../../core/errors.ts';

/** The file and context that kubectl would use. Among several files, the first to say a thing decides it. */
export function kubectlTarget({ kubeconfig, context }: TargetOptions, env = process.env): TargetOptions {
  const named = kubeconfig
    ? [kubeconfig]
    : (env.KUBECONFIG || join(homedir(), '.kube/config')).split(delimiter);
  const files = named
    .filter((path) => kubeconfig ?? existsSync(path))
    .map((path) => ({ path, ...readKubeconfig(path) }));
  const wanted = context ?? files.map((file) => file['current-context']).find(Boolean);
  const holder = files.find(({ contexts }) => contexts?.some(({ name }) => name === wanted));
  if (holder && wanted) return { kubeconfig: holder.path, context: wanted };
  const unnamed = files.length > 0 ? 'no current context' : 'no kubeconfig';
  const lacking = wanted ? `no context "${wanted}"` : unnamed;
  throw new InputError(`there is ${lacking} in ${named.join(delimiter)}`);
}
