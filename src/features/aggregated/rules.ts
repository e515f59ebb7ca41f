import { list, millis, plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import { highest } from '../../core/numbers.ts';
import type { Detection, Measurements, Rule } from '../../core/rule.ts';
import { timestamp } from '../../core/words.ts';
import { measureApiServices } from './measure.ts';
import type { ApiServiceFacts } from './measure.ts';
import { groupOf } from './objects.ts';

const usedBy = new Map([
  ['metrics.k8s.io', ['autoscaling on CPU and memory', '`kubectl top`']],
  ['custom.metrics.k8s.io', ['autoscaling on custom metrics']],
  ['external.metrics.k8s.io', ['autoscaling on external metrics']],
]);

/** How long clients wait for its discovery, unless the API server is slow for everything. */
function delayOf({ limits, window }: Measurements, { discovery }: ApiServiceFacts): number | null {
  const readMs =
    highest(window.apiServers.map(({ reads }) => (reads?.failed ? Infinity : reads?.maxMs))) ?? 0;
  return discovery && discovery.ms >= Math.max(limits.slowDiscoveryMs, readMs * 4) ? discovery.ms : null;
}

export function failsOnSome({ unreachableFrom, reachableFrom }: ApiServiceFacts): boolean {
  return unreachableFrom.length > 0 && reachableFrom.length > 0;
}

function nextStep(it: ApiServiceFacts): string {
  const { name, service, reason, unreachableFrom } = it;
  const pods = service === null ? 'its pods' : `the pods behind Service ${service}`;
  if (reason === 'ServiceNotFound')
    return `Install it again. If it was removed on purpose, delete the APIService ${name}, which it left behind.`;
  if (reason === 'MissingEndpoints' || reason === 'EndpointsNotFound') return `Bring back ${pods}.`;
  if (failsOnSome(it))
    return `Check the pod network and the firewall between ${list(unreachableFrom)} and ${pods}.`;
  return `Read the log of ${pods}, and check the way to them from the masters; \`kubectl describe apiservice ${name}\` gives the error.`;
}

function summaryOf(it: ApiServiceFacts, delayMs: number | null): string {
  const where = failsOnSome(it) ? ` from ${list(it.unreachableFrom)}` : '';
  const details = [it.reason, it.service && `Service ${it.service}`].filter(Boolean);
  const why = details.length > 0 ? ` (${details.join(', ')})` : '';
  const broken = ['discovery', ...(usedBy.get(groupOf(it.name)) ?? []), 'the deletion of namespaces'];
  const summary = `The aggregated API ${it.name} is unavailable${where}${why}, which breaks ${list(broken)}.`;
  return delayMs === null ? summary : `${summary} Clients wait ${millis(delayMs)} for it.`;
}

function evidenceOf(it: ApiServiceFacts): Detection['evidence'] {
  const { reason, message, since, unreachableFrom, reachableFrom, discovery } = it;
  const condition = since ? `its condition since ${timestamp(since)}` : 'its condition';
  const after = discovery?.ms ? `, after ${millis(discovery.ms)}` : '';
  return [
    reason && [condition, reason, message].filter(Boolean).join(': '),
    unreachableFrom.length > 0 && `the check of it fails on ${list(unreachableFrom)}`,
    failsOnSome(it) && `it passes on ${list(reachableFrom)}`,
    discovery?.error && `its discovery: ${discovery.error}${after}`,
  ];
}

function detectionOf(measurements: Measurements, it: ApiServiceFacts): Detection {
  const delayMs = delayOf(measurements, it);
  return {
    id: 'apiservice-unavailable',
    subject: it.name,
    ...(failsOnSome(it) && { at: ['service', 'network'] }),
    severity: 'warning',
    // Many clusters live with one for months, and are no slower for it.
    proof: delayMs === null ? 'no-effect' : 'confirmed',
    summary: summaryOf(it, delayMs),
    evidence: [...evidenceOf(it), delayMs === null && 'nothing shows that it slows any request'],
    next: nextStep(it),
    hosts: it.unreachableFrom,
    size: delayMs ?? 0,
  };
}

export const apiServiceUnavailable: Rule = (situation) =>
  measureApiServices(situation)
    .filter(({ available }) => !available)
    .map((it) => detectionOf(situation, it));

export function aggregatedOutcomes(measurements: Measurements): Outcome[] {
  const all = measureApiServices(measurements);
  const common = { part: 'apiserver', subject: measurements.topology.cluster } as const;
  // A partial input may hold nothing else to judge by. A list with none may be a grep.
  if (measurements.partial && all.length > 0 && all.every(({ available }) => available)) {
    const detail = `${plural(all.length, 'aggregated API is', 'aggregated APIs are')} available`;
    return [{ ...common, state: 'ok', ms: null, detail }];
  }
  return all.flatMap((it): Outcome[] => {
    const ms = delayOf(measurements, it);
    return ms === null
      ? []
      : [{ ...common, state: 'slow', ms, detail: `discovery waits ${millis(ms)} for ${it.name}` }];
  });
}
