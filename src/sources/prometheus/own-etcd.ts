import type { Series } from '../../access/access.ts';
import { highest, lowest } from '../../core/numbers.ts';
import { anyOf, memoryMs, select } from './look.ts';
import type { Look } from './look.ts';
import { hostOfInstance } from './targets.ts';
import type { Labels } from './targets.ts';

/** The size of etcd's file as an API server reports it: from 1.28, from 1.26, and before. */
const storageSizes = [
  'apiserver_storage_size_bytes',
  'apiserver_storage_db_total_size_in_bytes',
  'etcd_db_total_size_in_bytes',
];
const fileSize = 'etcd_mvcc_db_total_size_in_bytes';
/** The two are scraped at different times, and the file may grow in between. */
const sizeTolerance = 1.02;

interface Range {
  low: number;
  high: number;
}

const isOf = (target: Labels, { labels }: Series): boolean =>
  labels.job === target.job && labels.instance === target.instance;
const podOf = (target: Labels): string | undefined => target.pod ?? target.kubernetes_pod_name;
const namespaceOf = (target: Labels): string | undefined => target.namespace ?? target.kubernetes_namespace;

async function overLastHour(
  look: Look,
  functions: string[],
  name: string,
  targets: Labels[],
): Promise<Series[]> {
  const jobs = targets.map(({ job = '' }) => job);
  const series = select(name, [anyOf('job', jobs), ...look.scope], memoryMs);
  return (await Promise.all(functions.map(async (it) => look.ask(`${it}(${series})`)))).flat();
}

/** The lowest and highest value of each target in the last hour. None for a target that lacks the metric. */
async function rangesOf(look: Look, name: string, targets: Labels[]): Promise<Map<Labels, Range>> {
  const series = await overLastHour(look, ['min_over_time', 'max_over_time'], name, targets);
  const ranges = new Map<Labels, Range>();
  for (const target of targets) {
    const values = series.filter((it) => isOf(target, it)).map(({ points }) => points[0]?.value);
    const [low, high] = [lowest(values), highest(values)];
    if (low !== null && high) ranges.set(target, { low, high });
  }
  return ranges;
}

async function storageRanges(look: Look, apiServers: Labels[]): Promise<Range[]> {
  for (const name of storageSizes) {
    const ranges = await rangesOf(look, name, apiServers);
    if (ranges.size > 0) return [...ranges.values()];
  }
  return [];
}

function overlap(a: Range, b: Range): boolean {
  return a.low <= b.high * sizeTolerance && b.low <= a.high * sizeTolerance;
}

/** A pod that is neither a control plane's static pod nor beside an API server. */
function isApplication(member: Labels, apiServers: Labels[]): boolean {
  const [pod, namespace] = [podOf(member), namespaceOf(member)];
  if (pod === undefined) return false;
  if (pod.startsWith('etcd-') && (namespace === 'kube-system' || namespace === 'openshift-etcd'))
    return false;
  return !apiServers.some(
    (it) => hostOfInstance(it) === hostOfInstance(member) || (podOf(it) && namespaceOf(it) === namespace),
  );
}

/** Members differ in size, and an API server reports only one. A member may also have a job of its own. */
async function peersAmong(look: Look, members: Labels[], others: Labels[]): Promise<Labels[]> {
  const [sent, ids] = await Promise.all([
    overLastHour(look, ['count_over_time'], 'etcd_network_peer_sent_bytes_total', members),
    overLastHour(look, ['count_over_time'], 'etcd_server_id', others),
  ]);
  const peerIds = sent.filter((it) => members.some((member) => isOf(member, it))).map((it) => it.labels.To);
  return others.filter((other) => ids.some((it) => isOf(other, it) && peerIds.includes(it.labels.server_id)));
}

/**
 * The etcd targets that hold these API servers' data. Applications run etcd too, and kubeadm's own is not scraped by
 * default. The size of the file tells them apart; without it, the place where they run does.
 */
export async function ownEtcd(look: Look, etcd: Labels[], apiServers: Labels[]): Promise<Labels[]> {
  if (etcd.length === 0 || apiServers.length === 0) return etcd;
  const [stored, sizes] = await Promise.all([
    storageRanges(look, apiServers),
    rangesOf(look, fileSize, etcd),
  ]);
  const matched = etcd.filter((member) => {
    const size = sizes.get(member);
    if (size && stored.length > 0) return stored.some((range) => overlap(range, size));
    return !isApplication(member, apiServers);
  });
  const inSameJob = etcd.filter((member) =>
    matched.some((it) => it.job === member.job && namespaceOf(it) === namespaceOf(member)),
  );
  const others = etcd.filter((member) => !inSameJob.includes(member));
  if (inSameJob.length === 0 || others.length === 0) return inSameJob;
  return [...inSameJob, ...(await peersAmong(look, inSameJob, others))];
}
