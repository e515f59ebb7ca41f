import { stat, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { join } from 'shlex';
import { InputError, fileProblem } from '../errors.ts';
import { packagePath } from '../package-root.ts';
import { configText, exampleEtcd } from '../setup/config-text.ts';
import type { ClusterSettings } from '../setup/detect.ts';
import { printable } from '../text/format.ts';
import { clusterFromFlags, clusterWithoutConfig, resolveTarget } from './target.ts';
import type { TargetOptions } from './target.ts';

/** In the file, a relative path would start at the file's folder and no longer at this one. */
function withAbsolutePaths(options: TargetOptions): TargetOptions {
  const files = (['cacert', 'cert', 'key', 'kubeconfig', 'sshKey', 'sshKnownHosts'] as const).flatMap(
    (name) => (options[name] === undefined ? [] : [[name, resolve(options[name])] as const]),
  );
  return { ...options, ...Object.fromEntries(files) };
}

async function clusterFor(options: TargetOptions): Promise<{ cluster: ClusterSettings; todo: string }> {
  const { cluster } = clusterWithoutConfig(options) ?? {};
  if (!cluster) {
    return {
      cluster: { ...clusterFromFlags(options), etcd: exampleEtcd },
      todo: "This machine is no master, so it is an example: put in etcd's address and certificates. Then",
    };
  }
  // Refuses what `check` would refuse, and gives the endpoints and etcd's files in full.
  const [settled] = (await resolveTarget(options)).clusters;
  const { endpoints, cacert, cert, key } = settled?.etcd ?? cluster.etcd;
  return {
    cluster: { ...cluster, etcd: { ...cluster.etcd, endpoints, cacert, cert, key } },
    todo: cluster.etcd.user ? "Put etcd's password in the file etcd-password beside it. Then" : 'Now',
  };
}

export async function run(file = 'planeprobe.yaml', options: TargetOptions): Promise<number> {
  // An empty one is what `planeprobe init > planeprobe.yaml` has just made.
  const existing = file === '-' ? undefined : await stat(file).catch(() => undefined);
  if (existing?.size) {
    throw new InputError(`${file} exists and is left as it is. Name another file, or - to print the config.`);
  }
  const { cluster, todo } = await clusterFor(withAbsolutePaths(options));
  const text = configText(cluster, pathToFileURL(packagePath('config.schema.json')).href);
  if (file === '-') {
    process.stdout.write(text);
    return 0;
  }
  await writeFile(file, text, { flag: existing ? 'a' : 'wx' }).catch((error: unknown) => {
    throw new InputError(`cannot write ${file}: ${fileProblem(error)}`);
  });
  const next = join(['planeprobe', 'check-config', '--config', file]);
  process.stderr.write(`Wrote ${printable(file)}. ${todo} run:\n  ${printable(next)}\n`);
  return 0;
}
