// Where the requests of an API server stand, from its grouped goroutine dump. It shows a place that no metric names.
import type { Clue } from '../../core/clue.ts';
import { readingsOf } from '../../core/figure.ts';
import type { FigureType } from '../../core/figure.ts';
import { plural } from '../../core/format.ts';
import type { Resource } from '../../core/graph.ts';
import type { Value } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';

export interface WaitFacts {
  subject: string;
  /** A Go package. */
  place: string;
  requests: number;
}

const servesRequest = 'k8s.io/apiserver/pkg/endpoints/filters.';
/** An open watch, the dump itself, and the twin of each request that only waits for its time-out. */
const idle = /\(\*WatchServer\)|runtime\/pprof|UpgradeAwareHandler|StreamObject/;
const twin = /server\/filters\.\(\*(?:timeoutHandler|priorityAndFairnessHandler)\)|handlers\/finisher/;
/** These serve every caller alike, so the frame above them tells more. */
const plumbing = /^k8s\.io\/(?:client-go|apimachinery|component-base|utils)\//;

export function readGoroutines(dump: string): Value<'apiserver-waits'> {
  const counts = new Map<string, number>();
  for (const group of dump.split('\n\n')) {
    if (!group.includes(servesRequest) || idle.test(group)) continue;
    const frames = [...group.matchAll(/^#\t\S+\t(?<frame>k8s\.io\/\S+)/gm)].map(
      ({ groups }) => groups?.frame ?? '',
    );
    const frame = frames.find((it) => !plumbing.test(it));
    if (!frame || twin.test(frame)) continue;
    const place =
      /^k8s\.io\/(?:apiserver\/|kubernetes\/)?(?<name>[\w/-]{1,100})/.exec(frame)?.groups?.name ?? '';
    counts.set(place, (counts.get(place) ?? 0) + Number(/^(?<count>\d+) @/m.exec(group)?.groups?.count ?? 0));
  }
  const all = [...counts].map(([place, requests]) => ({ place, requests }));
  return all.sort((a, b) => b.requests - a.requests).slice(0, 3);
}

export function measureWaits({ evidence, topology }: Measurements): WaitFacts[] {
  return evidence
    .each('apiserver-waits')
    .flatMap(({ subject, value = [] }) =>
      value.map((it) => ({ subject: labelOf(topology, subject), ...it })),
    );
}

const fewest = 3;

export function waitClues(measurements: Measurements): Clue[] {
  return measureWaits(measurements)
    .filter(({ requests }) => requests >= fewest)
    .map(({ subject, place, requests }) => ({
      question: 'time',
      component: 'apiserver',
      hosts: [subject],
      text: `the API server on ${subject}: ${plural(requests, 'request')} stand in ${place}`,
    }));
}

/** Requests that stand in these packages wait for that resource. */
export function waitFigure(resource: Resource, places: RegExp): FigureType {
  const ofWaits = readingsOf(
    ({ waits }) => waits.filter(({ place }) => places.test(place)),
    [],
    ({ subject, place }) => ({ subject, part: place, labels: {} }),
  );
  return {
    internal: true,
    title: 'Requests that stand in one place',
    says: '{value} requests stand in {part}',
    at: ['apiserver', resource],
    kind: 'saturation',
    unit: 'number',
    from: ofWaits(({ requests }) => requests),
    floor: fewest,
    limit: fewest,
    decisive: true,
  };
}
