import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { outputOf } from '../../access/hosts/invocation.ts';
import { cached } from '../../access/kube/cached.ts';
import { isTroubled, OptionalReads } from '../../access/optional.ts';
import type { Probe, ProbeContext } from '../../access/probe.ts';
import { hasHostAccess } from '../../core/config/hosts.ts';
import type { Observation, Value } from '../../core/observation.ts';
import { membersOn } from '../../core/topology.ts';
import type { Host, Topology } from '../../core/topology.ts';
import { flagsOf, readFlags } from './flags.ts';
import { programs, watchedResources } from './observations.ts';

const calmMs = 300_000;
const troubledMs = 20_000;
const hourMs = 3_600_000;
/** What is made this soon after the first object of its kind is part of setting the cluster up. */
const setUpMs = 10_000;

function namesOf(topology: Topology, { address, name, node }: Host): string[] {
  return [address, name ?? address, node ?? address, ...membersOn(topology, address).map((it) => it.name)];
}

const words = z.array(z.string()).default([]);
const podList = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ labels: z.record(z.string(), z.string()).default({}) }),
      spec: z.object({
        nodeName: z.string().optional(),
        containers: z.array(z.object({ image: z.string(), command: words, args: words })),
      }),
    }),
  ),
});

async function podSettings(kube: KubeAccess, topology: Topology): Promise<Value<'pod-settings'>> {
  const selector = encodeURIComponent(`component in (${Object.keys(programs).join()})`);
  const { items } = await cached(
    kube,
    `/api/v1/namespaces/kube-system/pods?labelSelector=${selector}`,
    podList,
  );
  const byHost = topology.hosts.map((host) => {
    const own = items.filter(({ spec }) => spec.nodeName === host.node);
    const byProgram = own.flatMap(
      ({
        metadata,
        spec: {
          containers: [main],
        },
      }) => {
        if (!main) return [];
        const flags = flagsOf([...main.command, ...main.args].slice(1), namesOf(topology, host));
        return [[metadata.labels.component ?? '', { image: main.image, ...flags }] as const];
      },
    );
    return [host.address, Object.fromEntries(byProgram)] as const;
  });
  return Object.fromEntries(byHost);
}

const written = z.object({
  manager: z.string().optional(),
  time: z.string().optional(),
  subresource: z.string().optional(),
});
const objectList = z.object({
  items: z
    .array(
      z.object({
        metadata: z.object({
          name: z.string(),
          creationTimestamp: z.string(),
          managedFields: z.array(written).default([]),
        }),
      }),
    )
    .nullable(),
});

/** The API server and the controller manager keep their own objects up to date. */
const housekeeper = /^(?:kube-apiserver|api-priority-and-fairness-|clusterrole-aggregation)/;

async function writtenObjects(kube: KubeAccess, path: string): Promise<Value<'written-objects'>> {
  const accept = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
  const all = (await cached(kube, path, objectList, { accept })).items ?? [];
  const ofCluster = all.filter(({ metadata }) =>
    metadata.managedFields.some((it) => housekeeper.test(it.manager ?? '')),
  );
  const setUpAt = Math.min(
    ...ofCluster.map(({ metadata }) => Date.parse(metadata.creationTimestamp)),
    Date.now(),
  );
  const since = Math.max(Date.now() - hourMs, ofCluster.length > 0 ? setUpAt + setUpMs : 0);
  const recent = all.flatMap(({ metadata: { name, creationTimestamp, managedFields } }) => {
    const [last] = managedFields
      .filter(({ manager = '', subresource }) => !subresource && !housekeeper.test(manager))
      .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
    const at = Date.parse(last?.time ?? '');
    const by = last?.manager === 'unknown' ? null : (last?.manager ?? null);
    return at > since ? [{ name, at, by, created: last?.time === creationTimestamp }] : [];
  });
  return recent.sort((a, b) => b.at - a.at).slice(0, 5);
}

function readAll(context: ProbeContext, reads: OptionalReads): Promise<Observation[]>[] {
  const { topology, report, calm } = context;
  const { kube, hosts } = context.access;
  const troubled = isTroubled(context);
  // `check` has nothing to compare with later, so it reads only once it has seen trouble.
  if (!report || (!calm && !troubled)) return [];
  const pace = { everyMs: troubled ? troubledMs : calmMs, holdsMs: 2 * calmMs };
  const answering = topology.hosts.filter(({ address }) =>
    report.masters.some((it) => it.address === address && it.cpu),
  );
  const ofHosts = answering.flatMap((host) =>
    hosts?.reaches(host.address)
      ? reads.observe('process-settings', { subject: host.address }, pace, async () =>
          readFlags(outputOf(await hosts.run(host.address, 'flags')), namesOf(topology, host)),
        )
      : [],
  );
  const server = report.apiServers.every(({ state }) => state === 'up') ? kube : null;
  if (!server) return ofHosts;
  const ofObjects = Object.entries(troubled ? watchedResources : {}).map(([resource, group]) =>
    reads.observe(
      'written-objects',
      { subject: 'cluster', peer: resource },
      { ...pace, everyMs: 60_000 },
      () => writtenObjects(server, `/apis/${group}/v1/${resource}`),
    ),
  );
  const ofPods = reads.observe('pod-settings', { subject: 'cluster' }, pace, () =>
    podSettings(server, topology),
  );
  return [...ofHosts, ofPods, ...ofObjects];
}

export const settingsProbe: Probe = {
  name: 'settings',
  cadence: 'counters',
  optional: true,
  applies: (config) => config.kubernetes !== undefined || hasHostAccess(config),
  start: () => {
    const reads = new OptionalReads();
    return async (context) => (await Promise.all(readAll(context, reads))).flat();
  },
};
