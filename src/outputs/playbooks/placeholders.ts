import { quote } from 'shlex';
import type { KnownDistribution } from '../../core/config/distributions.ts';
import { printable } from '../../core/format.ts';
import type { ClusterReport, Finding } from '../../core/report.ts';
import { ways } from './distributions.ts';
import { findingValues } from './finding-values.ts';

/**
 * In a playbook, each stands alone in a double-quoted word: `"$NODE"`, `"$DATA_DIR/snapshot.db"`. A command that does
 * harm with the wrong value writes `"${NODE:?}"`, which is never filled in, and which the shell refuses while unset.
 */
export const placeholders = {
  API_ADDRESS: "one API server's own address and port, such as 192.0.2.11:6443",
  API_HOST: 'the host name in the kubeconfig',
  API_SERVICE: 'the name of the APIService',
  CERT_FILE: 'the certificate file',
  CA_FILE: 'the CA file that the other side trusts',
  CLUSTER: 'the name of the Cluster object',
  CONFIG: "planeprobe's config file",
  DATA_DIR: "etcd's data folder",
  INVENTORY: "kubespray's inventory folder",
  LINE: 'the line number that the finding cites',
  LOG_FILE: 'the log file',
  MACHINE_SET: 'the name of the MachineSet',
  MEMBER_ID: 'the hex ID of the member to remove',
  NAMESPACE: 'the namespace',
  NEW_LEADER_ID: 'the hex ID of the member that should lead',
  NODE: 'the name of the node, as `kubectl get nodes` shows it',
  NODE_UNIT: 'the systemd unit that runs Kubernetes on that host',
  PEER: 'the address of another master',
  POD: 'the name of the pod',
  REVISION: 'a revision that every member has',
  SERVICE: 'the name of the Service',
  SYSCTL: 'the name of the sysctl',
  TOKEN: 'the token from the step before',
  UNIT: 'the systemd unit that fails',
  WEBHOOK: 'the name of the webhook',
  WEBHOOK_CONFIG: 'the object that holds the webhook, such as validatingwebhookconfiguration/policies',
  WORDS: 'a few words of the error',
  WORKLOAD: 'what runs the client, such as deployment/sync',
} as const;
type Name = keyof typeof placeholders;
export type Values = Partial<Record<Name, string | null | undefined>>;

/** What a finding is about, by the names in its report. */
export interface About {
  host?: string | undefined;
  peer?: string | undefined;
  subject?: string | undefined;
}

/** What a playbook's commands are filled in with. */
export interface Setting {
  distribution: KnownDistribution | null;
  /** The host that they are for. */
  host: string | null;
  values: Values;
}

function masterOf(
  { masters, members, apiServers }: ClusterReport,
  name: string | undefined,
): ClusterReport['masters'][number] | undefined {
  const address = [...members, ...apiServers].find(({ subject }) => subject === name)?.address;
  return masters.find((it) => it.name === name || it.node === name || it.address === address);
}

function isHost(report: ClusterReport, name: string): boolean {
  return (
    masterOf(report, name) !== undefined ||
    report.apiServers.some(({ subject }) => subject === name) ||
    Boolean(report.nodes?.listed.some((it) => it.name === name)) ||
    report.findings.some(({ area, hosts }) => area === 'nodes' && hosts.includes(name))
  );
}

export function aboutOf(report: ClusterReport, { subject, hosts }: Finding): About {
  const [host, peer] = hosts.filter((name) => isHost(report, name));
  return { host, peer, subject };
}

function addressValues(report: ClusterReport, server: { url: string | null } | undefined): Values {
  const url = URL.parse(server?.url ?? '');
  const entrance = report.routes.find(({ kubeconfig }) => kubeconfig);
  return {
    API_ADDRESS: url && `${url.hostname}:${url.port || '443'}`,
    API_HOST: URL.parse(`https://${entrance?.address ?? ''}`)?.hostname.replace(/^\[|\]$/g, ''),
  };
}

function hostValues(
  report: ClusterReport,
  host: string | null,
  distribution: Setting['distribution'],
): Values {
  if (host === null) return addressValues(report, undefined);
  const master = masterOf(report, host);
  const server =
    report.apiServers.find(({ subject }) => subject === host) ??
    report.apiServers.find(({ address }) => address === master?.address);
  const units = distribution ? ways[distribution].units : undefined;
  // Files may leave masters out, and may name a host where its address belongs.
  const live = report.origin === 'live';
  if (!master && !server)
    return { ...addressValues(report, undefined), NODE: host, NODE_UNIT: live ? units?.worker : null };
  const values = { ...addressValues(report, server), NODE: master?.node, NODE_UNIT: units?.master };
  if (!master || !live) return values;
  return {
    ...values,
    DATA_DIR: master.disk?.path,
    PEER: report.masters.find((it) => it !== master)?.address,
  };
}

/** The names only choose among what the report holds, so a link cannot put text of its own into a command. */
export function settingOf(
  report: ClusterReport | undefined,
  about: About,
  distribution = report?.distribution ?? null,
): Setting {
  if (!report) return { distribution, host: null, values: {} };
  const host = about.host !== undefined && isHost(report, about.host) ? about.host : null;
  const values = hostValues(report, host, distribution);
  values.PEER = masterOf(report, about.peer ?? '')?.address ?? values.PEER;
  for (const { id, subject } of report.findings) {
    if (subject === about.subject) Object.assign(values, findingValues[id]?.(report, subject));
  }
  return { distribution, host, values };
}

const word = /"(?<before>[^\s"$]*)\$(?:(?<name>[A-Z_]+)|\{(?<chosen>[A-Z_]+):\?\})(?<after>[^\s"$]*)"/g;

/** No quoting keeps a program from taking a dash for an option, or a terminal from obeying a control character. */
function isUsable(value: string | null | undefined): value is string {
  return Boolean(value) && value === printable(value ?? '') && !value.startsWith('-');
}

/** The command with each known value quoted for the shell, and a sentence for each placeholder that is left. */
export function filled(
  command: string,
  { values, distribution }: Setting,
): { text: string; unset: string[] } {
  const left = new Set<string>();
  const text = command.replace(word, (whole, before: string, name?: Name, chosen?: Name, after = '') => {
    const value = name && values[name];
    if (isUsable(value)) return quote(`${before}${value}${String(after)}`);
    left.add(name ?? chosen ?? '');
    return whole;
  });
  const way = distribution ? ways[distribution] : undefined;
  const usual: Partial<Record<Name, string | undefined>> = {
    DATA_DIR: way && `, usually \`${way.dataDir}\``,
    NODE_UNIT: way?.units && `: \`${way.units.master}\` on a master, \`${way.units.worker}\` on a worker`,
  };
  const names = (Object.keys(placeholders) as Name[]).filter((name) => left.has(name));
  return {
    text,
    unset: names.map((name) => `Set \`${name}\` to ${placeholders[name]}${usual[name] ?? ''}.`),
  };
}
