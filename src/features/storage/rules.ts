import { bytes, list, number, percent, plural } from '../../core/format.ts';
import { highest, sum } from '../../core/numbers.ts';
import { quotaRisk } from '../../core/quota.ts';
import type { Detection, Rule } from '../../core/rule.ts';
import { measureStorage, type ResourceFacts, type StorageFacts } from './measure.ts';

/** With less of the file, or of its growth, a resource is not what fills it. */
const leastShare = 0.25;

function top(resources: ResourceFacts[], field: Exclude<keyof ResourceFacts, 'resource'>): ResourceFacts[] {
  return resources
    .filter((it) => (it[field] ?? 0) > 0)
    .sort((a, b) => (b[field] ?? 0) - (a[field] ?? 0))
    .slice(0, 3);
}

function counted(resources: ResourceFacts[]): string {
  return list(resources.map(({ resource, count }) => `${number(count ?? 0)} ${resource}`));
}

function sizePhrase({ resource, bytes: size, count }: ResourceFacts): string {
  return `${resource}: ${bytes(size ?? 0)}${count === null ? '' : ` in ${plural(count, 'object')}`}`;
}

function growthPhrase({ resource, bytesPerHour, countPerHour }: ResourceFacts): string {
  return `${resource} by ${bytesPerHour === null ? plural(countPerHour ?? 0, 'object') : bytes(bytesPerHour)}`;
}

function evidenceOf({ resources, bytes: known, otherBytes }: StorageFacts): Detection['evidence'] {
  const unsized = resources.filter((it) => it.bytes === null);
  const growing = [...top(resources, 'bytesPerHour'), ...top(unsized, 'countPerHour')];
  const [numerous, uncounted] = [top(resources, 'count'), top(unsized, 'count')];
  return [
    ...top(resources, 'bytes').map(sizePhrase),
    growing.length > 0 && `growing each hour: ${list(growing.map(growthPhrase))}`,
    numerous.length > 0 && `most objects: ${counted(numerous)}`,
    known !== null && uncounted.length > 0 && `the API server gives no size for ${counted(uncounted)}`,
    otherBytes !== null &&
      `${bytes(otherBytes)} more is in use: old revisions, etcd's overhead and what has no size`,
    known !== null && 'the sizes are estimates of the API server, and a minute or two old',
  ];
}

/** The resources that hold much of the file, or cause much of its growth. */
function blame(
  resources: ResourceFacts[],
  file: number,
  growth: number,
): { resource: string; phrase: string } | undefined {
  const large = top(resources, 'bytes').filter((it) => (it.bytes ?? 0) * 10 >= file);
  const held = sum(large.map((it) => it.bytes));
  const holders = held >= file * leastShare ? large.map(({ resource }) => resource) : [];
  const grower = top(resources, 'bytesPerHour').find(
    (it) => growth > 0 && (it.bytesPerHour ?? 0) >= growth * leastShare,
  );
  const clauses = [
    holders.length > 0 &&
      `${list(holders)} hold ${bytes(held)} (${percent(Math.min(100, (held / file) * 100))} of it)`,
    grower && `${grower.resource} grow by ${bytes(grower.bytesPerHour ?? 0)} an hour`,
  ].filter((clause) => typeof clause === 'string');
  const resource = grower?.resource ?? holders[0];
  return resource ? { resource, phrase: list(clauses) } : undefined;
}

function nothingToBlame(
  storage: StorageFacts,
  file: number,
  inUse: number | null,
): Pick<Detection, 'summary' | 'next'> {
  if (storage.bytes === null) {
    const most = `Most objects: ${counted(top(storage.resources, 'count'))}; a few large ones may hold more.`;
    return {
      summary: `The API server gives only counts, so what fills etcd is not known. ${most}`,
      next: 'Look first at what grows, then at Secrets and ConfigMaps, which hold up to 1 MB each. Kubernetes 1.34 and later report sizes.',
    };
  }
  const start = `No resource of known size fills etcd: together they hold ${bytes(storage.bytes)}`;
  const next =
    'Check that compaction runs. Then look at Events, at objects that are rewritten often, and at other users of this etcd.';
  if (inUse !== null) return { summary: `${start} of the ${bytes(inUse)} in use.`, next };
  return {
    summary: `${start} of the file's ${bytes(file)}.`,
    next: `The rest may be free pages: \`planeprobe plan\` on a master tells. ${next}`,
  };
}

export const filledBy: Rule = (situation) => {
  const { window, topology, evidence } = situation;
  const storage = measureStorage(situation);
  const risk = quotaRisk(situation);
  // With a kubeconfig alone, the API server gives the file's size, but not how much of it is free.
  const file =
    highest(window.members.map(({ dbSizeBytes }) => dbSizeBytes)) ??
    evidence.value('datastore-size', 'cluster')?.bytes;
  const inUse = highest(window.members.map(({ dbSizeInUseBytes }) => dbSizeInUseBytes));
  // Free pages belong to no resource.
  if (!storage || !risk || !file || ((inUse ?? file) * 2 < file && !risk.fast)) return [];

  const common = { id: 'etcd-filled-by', proof: 'no-effect', evidence: evidenceOf(storage) } as const;
  const blamed = blame(storage.resources, file, window.database.growthBytesPerHour ?? 0);
  if (!blamed)
    return [
      { ...common, subject: topology.cluster, severity: 'info', ...nothingToBlame(storage, file, inUse) },
    ];
  const summary = `etcd's database is ${risk.phrase}: ${blamed.phrase}.`;
  const next = `Find what creates ${blamed.resource}, and stop it. Delete those that are not needed in small batches, then run \`planeprobe plan\`.`;
  return [{ ...common, subject: blamed.resource, hosts: [], severity: risk.severity, summary, next }];
};
