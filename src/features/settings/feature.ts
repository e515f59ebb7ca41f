import type { Change } from '../../core/change.ts';
import type { Settings } from '../../core/clue.ts';
import { comparable, restarted, steps } from '../../core/counters.ts';
import { iso } from '../../core/format.ts';
import type { Mapping } from '../../core/mapping.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Measurements } from '../../core/rule.ts';
import { apiServerLabel, hostLabel, isStandIn, memberLabel } from '../../core/topology.ts';
import type { Section } from '../../core/view.ts';
import { timestamp } from '../../core/words.ts';
import { Metrics } from '../../parse/prometheus.ts';
import type { Feature } from '../feature.ts';
import { programs, settingsKinds, watchedResources } from './observations.ts';
import type { Program } from './observations.ts';
import { settingsProbe } from './probes.ts';

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof settingsKinds> {}
}

type Known = Pick<Measurements, 'topology' | 'evidence'>;

/** An object that is gone is in no list, but the API server has counted its deletion. */
const deletionsMapping: Mapping = {
  server: 'apiserver',
  families: ['process_start_time_seconds', 'apiserver_request_total'],
  by: ['verb', 'resource', 'code'],
  map: (samples) => {
    const page = new Metrics<'process_start_time_seconds' | 'apiserver_request_total'>(samples);
    const all = Object.entries(
      page.sumBy('apiserver_request_total', 'resource', { verb: 'DELETE', code: '200' }),
    );
    const counts = all.filter(
      ([resource]) => resource in watchedResources || /^role(?:binding)?s$/.test(resource),
    );
    const startedAt = page.time('process_start_time_seconds');
    return { deletions: startedAt === null ? null : { startedAt, counts: Object.fromEntries(counts) } };
  },
};

function programSettings({ topology, evidence }: Known): Settings[] {
  return topology.hosts.flatMap(({ address }) => {
    const ofProcesses = evidence.value('process-settings', address) ?? {};
    const ofPods = evidence.value('pod-settings', 'cluster')?.[address] ?? {};
    // A host may run the programs of another cluster too.
    const runsHere = (program: Program): boolean =>
      (program === 'etcd' ? topology.members : topology.apiServers).some(({ host }) => host === address);
    return (Object.keys(programs) as Program[]).filter(runsHere).flatMap((program): Settings[] => {
      const about = { component: programs[program], subject: hostLabel(topology, address) };
      const { image, ...podFlags } = ofPods[program] ?? {};
      // What runs counts for more than what a manifest says.
      const flags = ofProcesses[program] ?? (image === undefined ? undefined : podFlags);
      const source = `${program} ${ofProcesses[program] ? 'process' : 'pod'}`;
      return [
        ...(flags ? [{ ...about, source, values: flags }] : []),
        ...(image === undefined ? [] : [{ ...about, source: `${program} image`, values: { image } }]),
      ];
    });
  });
}

function versions({ topology, evidence }: Known): Settings[] {
  const of = (component: Settings['component'], subject: string, version?: string | null): Settings[] =>
    version ? [{ component, subject, source: 'version', values: { version } }] : [];
  return [
    ...topology.members.flatMap((it) =>
      of('etcd', memberLabel(topology, it), evidence.value('etcd-status', it.id)?.version),
    ),
    ...topology.apiServers.flatMap((it) =>
      of('apiserver', apiServerLabel(topology, it), evidence.value('apiserver-started', it.id)?.version),
    ),
  ];
}

function membership({ topology, evidence }: Known): Settings[] {
  const { members, cluster } = topology;
  if (!evidence.value('member-list', 'cluster') || members.some(({ id }) => isStandIn(id))) return [];
  const roles = members.map(
    ({ id, learner }) => [`member ${id}`, learner ? 'a learner' : 'a voter'] as const,
  );
  return [{ component: 'etcd', subject: cluster, source: 'members', values: Object.fromEntries(roles) }];
}

function restarts({ window, evidence, topology }: Measurements): Change[] {
  const common = { what: 'start', before: null, after: null };
  const servers = window.apiServers.flatMap(({ subject, lastRestartAt: at }): Change[] =>
    at
      ? [{ ...common, at, component: 'apiserver', subject, text: `the API server on ${subject} restarted` }]
      : [],
  );
  const members = topology.members.flatMap((member) =>
    steps(evidence.recent('etcd-metrics', member.id, Infinity)).flatMap(([before, { value }]): Change[] => {
      const subject = memberLabel(topology, member);
      if (value.startedAt === null || !restarted(before.value, value)) return [];
      return [
        {
          ...common,
          at: iso(value.startedAt),
          component: 'etcd',
          subject,
          text: `etcd on ${subject} restarted`,
        },
      ];
    }),
  );
  return [...servers, ...members];
}

function objectChanges({ evidence, topology }: Measurements): Change[] {
  const about = { component: 'apiserver', subject: topology.cluster } as const;
  const written = evidence.each('written-objects').flatMap(({ peer = '', value = [] }) =>
    value.map(({ name, at, by, created }): Change => ({
      ...about,
      at: iso(at),
      what: `${peer}/${name}`,
      before: null,
      after: created ? 'created' : null,
      ...(by !== null && { by }),
      text: `${peer}/${name} was ${created ? 'created' : 'changed'}`,
    })),
  );
  const deleted = topology.apiServers
    .flatMap(({ id }) => steps(evidence.samples('deletions', id, 0)))
    .filter(([before, after]) => comparable(before, after) && !restarted(before.value, after.value))
    .flatMap(([before, { to, value }]) =>
      Object.entries(value.counts)
        .filter(([what, count]) => count > (before.value.counts[what] ?? 0))
        .map(([what]): Change => {
          const text = `one or more ${what} were deleted`;
          return { ...about, at: iso(to), what, before: 'present', after: null, text };
        }),
    );
  return [...written, ...deleted];
}

function changesSection({ changes }: ClusterReport): Section {
  const latest = changes.slice(-10).toReversed();
  const bullets = latest.map(({ at, text, by }) => `${timestamp(at)}: ${text}${by ? `, by ${by}` : ''}`);
  return { id: 'changes', title: 'Changes', blocks: [{ bullets }] };
}

/** What differs between the masters, and what changed. */
export const settings: Feature = {
  kinds: settingsKinds,
  probes: [settingsProbe],
  mappings: [deletionsMapping],
  settings: (known) => [...programSettings(known), ...versions(known), ...membership(known)],
  changes: (measurements) => [...restarts(measurements), ...objectChanges(measurements)],
  sections: [changesSection],
};
