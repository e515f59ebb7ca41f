import { hostsUnder } from '../../core/facts.ts';
import { duration, list, millis, number, percent, plural } from '../../core/format.ts';
import { apiBlindSpot } from '../../core/gaps.ts';
import type { Outcome } from '../../core/health.ts';
import { sum } from '../../core/numbers.ts';
import type { BlindSpot } from '../../core/report.ts';
import type { Detection, Measurements, Rule } from '../../core/rule.ts';
import { measureTraffic } from './measure.ts';
import type { GroupCounts, TimeShares, TrafficFacts } from './measure.ts';

type Harm = 'slow' | 'failed';

interface Trouble {
  traffic: TrafficFacts;
  /** Those past the limit, worst first. */
  groups: GroupCounts[];
  worst: GroupCounts;
}

/** Each verb and resource is judged by itself, as upstream does: leases alone would drown out all the others. */
function troubleOf(measurements: Measurements, traffic: TrafficFacts, harm: Harm): Trouble | null {
  const { limits, topology } = measurements;
  const share = harm === 'slow' ? limits.apiSlowPercent : limits.apiFailedPercent;
  const groups = traffic.groups
    .filter((group) => group[harm] * 100 > share * group.count)
    .sort((a, b) => b[harm] - a[harm]);
  const [worst] = groups;
  // On a slow schedule, a few spread over an hour are no pattern.
  const enough = limits.apiBadRequests * Math.max(1, traffic.seconds / 180);
  if (!worst || sum(groups.map((group) => group[harm])) < enough) return null;
  const server = topology.apiServers.find(({ id }) => id === traffic.id);
  const latest = (server && measureTraffic(measurements, server, 0)?.groups) ?? [];
  const goesOn = latest.some((it) => it[harm] > 0 && groups.some(({ request }) => request === it.request));
  return goesOn ? { traffic, groups, worst } : null;
}

function judgeTraffic(
  measurements: Measurements,
): ({ traffic: TrafficFacts } & Record<Harm, Trouble | null>)[] {
  return measurements.topology.apiServers.flatMap((server) => {
    const traffic = measureTraffic(measurements, server, measurements.windowMs);
    if (!traffic) return [];
    const of = (harm: Harm): Trouble | null => troubleOf(measurements, traffic, harm);
    return { traffic, slow: of('slow'), failed: of('failed') };
  });
}

function slowPhrase({ request, slow, count }: GroupCounts): string {
  const collection = request.startsWith('DELETECOLLECTION') ? '30 s' : '1 s';
  const limit = request.startsWith('LIST') ? '30 s (5 s in a namespace)' : collection;
  return `${number(slow)} of ${number(count)} ${request} took over ${limit}`;
}

function failedPhrase({ request, failed, count, codes }: GroupCounts): string {
  return `${number(failed)} of ${number(count)} ${request} failed with ${list(Object.keys(codes))}`;
}

const places: Record<keyof TimeShares, { name: string; next: string }> = {
  etcd: { name: 'etcd', next: 'Look at its etcd member, and at the path from this master to it.' },
  queue: { name: 'the queues', next: 'Find the client that fills its priority and fairness queues.' },
  admission: { name: 'admission', next: 'Find the admission webhook or policy that takes the time.' },
  rest: {
    name: 'the rest of the API server',
    next: 'Look at its CPU and memory, and for large lists or clients that read slowly.',
  },
};

function sharesOf(time: TimeShares): [keyof TimeShares, number][] {
  return (Object.entries(time) as [keyof TimeShares, number][]).sort(([, a], [, b]) => b - a);
}

export function timePhrase(time: TimeShares): string {
  return sharesOf(time)
    .map(([part, share]) => `${part} ${percent(Math.round(share))}`)
    .join(', ');
}

/** The shares are of all requests, so they speak for the slow ones only where those take most of the time. */
function mainPlace({ traffic, groups }: Trouble): (typeof places)['etcd'] | undefined {
  const spent = ({ count, meanMs }: GroupCounts | TrafficFacts): number => count * (meanMs ?? 0);
  const others = 100 - (100 * sum(groups.map(spent))) / spent(traffic);
  const [part, share = 0] = (traffic.time && sharesOf(traffic.time)[0]) ?? [];
  return part && share - others > (100 - others) / 2 ? places[part] : undefined;
}

function slowestPhrase(trouble: Trouble): string {
  const place = mainPlace(trouble);
  return place ? `${slowPhrase(trouble.worst)}, mostly in ${place.name}` : slowPhrase(trouble.worst);
}

function samplePhrase({ count, seconds }: TrafficFacts): string {
  return `${plural(count, 'request')} in ${duration(Math.round(seconds) * 1000)}`;
}

/** Too few requests do not show health. Neither do bad ones that are past the limit, but too few for a finding. */
function isHealthy({ limits }: Measurements, { count, slow, failed, untimed }: TrafficFacts): boolean {
  return (
    !untimed &&
    count >= 20 &&
    slow * 100 <= limits.apiSlowPercent * count &&
    failed * 100 <= limits.apiFailedPercent * count
  );
}

export function trafficOutcomes(measurements: Measurements): Outcome[] {
  return judgeTraffic(measurements).flatMap(({ traffic, slow, failed }) => {
    const { subject } = traffic;
    const outcome = (state: Outcome['state'], what: string, ms: number | null = null): Outcome[] => [
      { part: 'apiserver', subject, state, ms, detail: `at the API server on ${subject}, ${what}` },
    ];
    if (!slow && !failed)
      return isHealthy(measurements, traffic)
        ? outcome('ok', `${samplePhrase(traffic)} were within the limits`)
        : [];
    return [
      ...(failed ? outcome('failing', failedPhrase(failed.worst)) : []),
      ...(slow ? outcome('slow', slowestPhrase(slow), slow.worst.meanMs) : []),
    ];
  });
}

/** Servers that the kubeconfig's address did not lead to, as behind a virtual IP. */
function unreachedServers({ evidence }: Measurements): BlindSpot[] {
  return evidence.each('servers-behind').flatMap(({ subject, value }) => {
    if (!value || value.counted >= value.listed) return [];
    return {
      what: `real traffic on ${value.listed - value.counted} of ${value.listed} API servers`,
      why: `Only ${subject} can be asked, and it did not lead to each of them.`,
      step: 'Run planeprobe where it reaches the masters, or list them in `kubernetes.apiServers`.',
    };
  });
}

/** Nothing if every server that is up had enough requests to be judged. */
export function unjudgedTraffic(measurements: Measurements): BlindSpot[] {
  const counted = judgeTraffic(measurements);
  const known = counted.filter((it) => it.slow ?? it.failed ?? isHealthy(measurements, it.traffic));
  const up = measurements.window.apiServers.filter(({ state }) => state === 'up');
  if (known.length > 0 && known.length >= up.length) return unreachedServers(measurements);

  const read = { what: 'real traffic', kind: 'apiserver-requests', grant: 'get /metrics' } as const;
  const why = 'Too few requests were counted to judge by.';
  const spot = apiBlindSpot(measurements, read, {
    why,
    step: 'Count for longer, with `--window` or `planeprobe serve`.',
  });
  if (counted.length === 0) return [spot];
  // The report shows a table of what was counted, so the words must say what is still missing.
  const unread = up.filter(({ id }) => !counted.some(({ traffic }) => traffic.id === id));
  const what =
    unread.length > 0
      ? `real traffic on ${list(unread.map(({ subject }) => subject))}`
      : 'enough real traffic to judge';
  return [{ ...spot, what }];
}

function detectionOf(
  { window }: Measurements,
  { traffic, groups, worst }: Trouble,
  phrase: (group: GroupCounts) => string,
): Omit<Detection, 'id' | 'summary' | 'next'> {
  return {
    subject: traffic.subject,
    severity: 'warning',
    proof: 'indirect',
    dependsOn: hostsUnder(window, traffic.subject),
    evidence: [
      ...groups.slice(0, 5).map(phrase),
      groups.length > 5 && `and ${plural(groups.length - 5, 'more kind')} of request`,
      `in all, ${samplePhrase(traffic)}: mean ${millis(traffic.meanMs ?? 0)}`,
    ],
    ifExplained: { next: 'Deal with the findings above this one.' },
    request: worst.request,
  };
}

function requestsSlow(measurements: Measurements, trouble: Trouble): Detection {
  const { subject, time } = trouble.traffic;
  const common = detectionOf(measurements, trouble, slowPhrase);
  return {
    ...common,
    id: 'apiserver-requests-slow',
    summary: `Requests to the API server on ${subject} are slow: ${slowestPhrase(trouble)}.`,
    evidence: [...common.evidence, time && `their time went to: ${timePhrase(time)}`],
    next:
      mainPlace(trouble)?.next ?? 'Find these requests in the audit log, whose annotations split their time.',
    size: trouble.worst.slow,
  };
}

function requestsFailing(measurements: Measurements, trouble: Trouble): Detection {
  const { worst, traffic } = trouble;
  const mostlyRejected = (worst.codes[429] ?? 0) * 2 > worst.failed;
  return {
    ...detectionOf(measurements, trouble, failedPhrase),
    id: 'apiserver-requests-failing',
    summary: `Requests to the API server on ${traffic.subject} fail: ${failedPhrase(worst)}.`,
    next: mostlyRejected
      ? places.queue.next
      : 'Repeat such a request with kubectl (a write with `--dry-run=server`): the error usually names the cause.',
    size: worst.failed,
  };
}

export const badRequests: Rule = (situation) =>
  judgeTraffic(situation).flatMap(({ slow, failed }) => [
    ...(slow ? [requestsSlow(situation, slow)] : []),
    ...(failed ? [requestsFailing(situation, failed)] : []),
  ]);
