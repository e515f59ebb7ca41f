import { stat, writeFile } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { join } from 'shlex';
import { targetFlags, type TargetOptions } from '../../core/config/flags.ts';
import { localPath } from '../../core/config/values.ts';
import { fileProblem, InputError } from '../../core/errors.ts';
import { printable } from '../../core/format.ts';
import { packagePath } from '../../package-root.ts';
import { configText, exampleEtcd } from '../setup/config-text.ts';
import type { ClusterSettings } from '../setup/detect.ts';
import { clusterFromFlags, clusterWithoutConfig, resolveTarget } from './target.ts';

/** A file beside the config is named relative to it, so that the two can move together. Any other is named in full. */
function pathsFor(cluster: ClusterSettings, configFile: string): ClusterSettings {
  const folder = configFile === '-' ? undefined : dirname(resolve(configFile));
  const copy = structuredClone(cluster);
  for (const { key } of targetFlags.filter(({ value }) => value === '<file>')) {
    const [section, name] = key.split('.') as ['etcd' | 'kubernetes' | 'ssh' | 'prometheus', string];
    const settings: Record<string, unknown> = copy[section] ?? {};
    const typed = settings[name];
    if (typeof typed !== 'string' || typed === '') continue;
    const full = localPath(typed, process.cwd());
    settings[name] = dirname(full) === folder ? basename(full) : full;
  }
  return copy;
}

async function clusterFor(
  options: TargetOptions,
  file: string,
): Promise<{ cluster: ClusterSettings; todo: string }> {
  const { cluster } = clusterWithoutConfig(options) ?? {};
  if (!cluster) {
    return {
      cluster: { ...pathsFor(clusterFromFlags(options), file), etcd: exampleEtcd },
      todo: "This machine is no master, so it is an example: put in etcd's address and certificates. Then",
    };
  }
  // Refuses what `check` would refuse, and gives the endpoints in full.
  const [settled] = (await resolveTarget(options)).clusters;
  const endpoints = cluster.etcd.endpoints && settled?.etcd.endpoints;
  return {
    cluster: pathsFor({ ...cluster, etcd: { ...cluster.etcd, endpoints } }, file),
    todo: cluster.etcd.user ? "Put etcd's password in the file etcd-password beside it. Then" : 'Now',
  };
}

export async function run(file = 'planeprobe.yaml', options: TargetOptions): Promise<number> {
  // An empty one is what `planeprobe init > planeprobe.yaml` has just made.
  const existing = file === '-' ? undefined : await stat(file).catch(() => undefined);
  if (existing?.size) {
    throw new InputError(`${file} exists and is left as it is. Name another file, or - to print the config.`);
  }
  const { cluster, todo } = await clusterFor(options, file);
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
