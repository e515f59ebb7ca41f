import { resolve } from 'node:path';
import { targetFlags } from '../../core/config/flags.ts';
import type { TargetOptions } from '../../core/config/flags.ts';
import { InputError } from '../../core/errors.ts';
import { dotted, readConfigFile } from '../config/read-file.ts';
import { resolveConfig } from '../config/resolve.ts';
import type { Config } from '../config/schema.ts';
import { describeMaster, detectMaster } from '../setup/detect.ts';
import type { ClusterSettings, Master } from '../setup/detect.ts';
import { readContext } from '../../access/kube/kubeconfig-file.ts';
import { localPath } from '../../core/config/values.ts';
import { NeedsRoot, thisMachine } from '../setup/machine.ts';

const noTarget = `No cluster was named, and this machine is no master of kubeadm, kubespray, RKE2 or k3s.
Name one by its kubeconfig:
  planeprobe check --kubeconfig ~/.kube/config
or by its Prometheus:
  planeprobe check --prometheus http://192.0.2.20:9090
or as you would for etcdctl:
  planeprobe check --endpoints https://192.0.2.11:2379 --cacert ca.crt --cert client.crt --key client.key
or in a config file, which \`planeprobe init\` writes:
  planeprobe check --config planeprobe.yaml`;

const serviceFlags: Record<string, string> = {
  listen: '--listen',
  schedule: '--schedule',
  dataDir: '--data-dir',
};

function defined<T extends object>(values: T): Partial<T> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** A flag wins over its `ETCDCTL_` variable, where etcdctl itself would refuse to have both. */
function withEnvironment(options: TargetOptions): TargetOptions {
  const variables = targetFlags.flatMap(({ name, variable }) =>
    variable && process.env[variable] ? [[name, process.env[variable]]] : [],
  );
  return { ...(Object.fromEntries(variables) as TargetOptions), ...defined(options) };
}

/** The settings that the flags give for one section of a cluster's config, if they give any. */
function sectionOf(section: string, options: TargetOptions): Record<string, unknown> | undefined {
  const given = targetFlags.filter(
    ({ name, key }) => key.startsWith(`${section}.`) && options[name] !== undefined,
  );
  const settings = given.map(({ name, key }) => [key.slice(section.length + 1), options[name]] as const);
  return given.length > 0 ? Object.fromEntries(settings) : undefined;
}

export function clusterFromFlags(options: TargetOptions): ClusterSettings {
  const { user, password = options.password } =
    /^(?<user>[^:]+)(?::(?<password>.*))?$/s.exec(options.user ?? '')?.groups ?? {};
  const ssh = sectionOf('ssh', options);
  return {
    name: options.cluster ?? 'default',
    distribution: options.distribution,
    local: options.local,
    etcd: { endpoints: '127.0.0.1:2379', ...sectionOf('etcd', options), user, password },
    kubernetes: sectionOf('kubernetes', options),
    ssh: options.sshPort ? { ...ssh, port: Number(options.sshPort) } : ssh,
    prometheus: sectionOf('prometheus', options),
  };
}

/** It is named after its context, and keeps to it even if `kubectl config use-context` moves on. */
function kubeconfigAlone(flagged: ClusterSettings, file: string, options: TargetOptions): ClusterSettings {
  const { name: context = '' } = readContext(localPath(file, process.cwd()), options.context);
  // EKS names a context by its ARN, which ends in the cluster's name.
  const words = context.replace(/^.*\//, '').match(/\w[\w.-]*/g) ?? ['default'];
  const name = options.cluster ?? words.join('-').slice(0, 63);
  return { ...flagged, name, etcd: {}, kubernetes: { kubeconfig: file, context } };
}

/** A context may belong to another cluster, so this machine's etcd is added only on request. */
function masterFor({ kubeconfig, context, distribution, local }: TargetOptions): Master | undefined {
  const asked = distribution !== undefined || local;
  if (context !== undefined && !asked) return undefined;
  try {
    return detectMaster(thisMachine, distribution);
  } catch (error) {
    // Without root a master's files stay closed, and the kubeconfig still gives a report.
    if (kubeconfig === undefined || asked || !(error instanceof NeedsRoot)) throw error;
    return undefined;
  }
}

/** The cluster that the flags name, or else the one that this machine is a master of. */
export function clusterWithoutConfig(
  typed: TargetOptions,
): { cluster: ClusterSettings; master?: Master } | undefined {
  const options = withEnvironment(typed);
  const flagged = clusterFromFlags(options);
  const { endpoints, cacert, cert, key, user, kubeconfig, context } = options;
  if (context !== undefined && kubeconfig === undefined)
    throw new InputError('--context: give --kubeconfig too');
  if ((endpoints ?? cacert ?? cert ?? key ?? user) !== undefined) return { cluster: flagged };
  // A Prometheus may belong to another cluster too.
  if (flagged.prometheus && (kubeconfig ?? options.distribution ?? options.local) === undefined)
    return { cluster: { ...flagged, etcd: {} } };
  const found = masterFor(options);
  if (!found)
    return kubeconfig === undefined ? undefined : { cluster: kubeconfigAlone(flagged, kubeconfig, options) };
  const cluster = { ...found.cluster, ...defined(flagged), etcd: found.cluster.etcd };
  return { cluster, master: { ...found, cluster } };
}

/** The config that TARGET names. `announce` is given the files that were taken where nothing was named. */
export async function resolveTarget(
  typed: TargetOptions,
  announce: (text: string) => unknown = (text) => process.stderr.write(text),
): Promise<Config> {
  const { listen, schedule, dataDir } = typed;
  const overrides: Record<string, unknown> = defined({
    listen,
    schedule,
    dataDir: dataDir && resolve(dataDir),
  });
  const overridden = ([key = '']: PropertyKey[]): string | undefined =>
    Object.hasOwn(overrides, key) ? serviceFlags[String(key)] : undefined;

  if (typed.config !== undefined) {
    const extra = targetFlags.find(({ name }) => name !== 'cluster' && typed[name] !== undefined);
    if (extra)
      throw new InputError(`${extra.flag} cannot be combined with --config: set ${extra.key} in the file`);
    const { settings, folder, place } = await readConfigFile(typed.config);
    return resolveConfig(
      { ...settings, ...overrides },
      { folder, cluster: typed.cluster, place: (path) => overridden(path) ?? place(path) },
    );
  }

  const options = withEnvironment(typed);
  const { cluster, master } = clusterWithoutConfig(typed) ?? {};
  if (!cluster) throw new InputError(noTarget);
  if (master) announce(describeMaster(master));
  const place = (path: PropertyKey[]): string => {
    const key = dotted(path.slice(2).filter((step) => typeof step === 'string'));
    if (master && key.startsWith('etcd.')) return `${master.layout.name}'s files`;
    const setting = targetFlags.find((one) => one.key === key);
    const fromEnvironment =
      setting && typed[setting.name] === undefined && options[setting.name] !== undefined;
    return overridden(path) ?? (fromEnvironment ? setting.variable : setting?.flag) ?? key;
  };
  return resolveConfig({ ...overrides, clusters: [cluster] }, { folder: process.cwd(), place });
}
