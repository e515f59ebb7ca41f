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

function nextStep({ name, service, reason, unreachableFrom, reachableFrom }: ApiServiceFacts): string {
  const pods = service === null ? 'its pods' : `the pods behind Service ${service}`;
  if (reason === 'ServiceNotFound')
    return `Install it again. If it was removed on purpose, delete the APIService ${name}, which it left behind.`;
  if (reason === 'MissingEndpoints' || reason === 'EndpointsNotFound') return `Bring back ${pods}.`;
  if (unreachableFrom.length > 0 && reachableFrom.length > 0)
    return `Check the pod network and the firewall between ${list(unreachableFrom)} and ${pods}.`;
  return `Read the log of ${pods}, and check the way to them from the masters; \`kubectl describe apiservice ${name}\` gives the error.`;
}

function detectionOf(measurements: Measurements, it: ApiServiceFacts): Detection {
  const { name, service, reason, message, since, unreachableFrom, reachableFrom, discovery } = it;
  const delayMs = delayOf(measurements, it);
  const where =
    unreachableFrom.length > 0 && reachableFrom.length > 0 ? ` from ${list(unreachableFrom)}` : '';
  const why = [reason, service && `Service ${service}`].filter(Boolean).join(', ');
  const broken = ['discovery', ...(usedBy.get(groupOf(name)) ?? []), 'the deletion of namespaces'];
  const waits = delayMs === null ? '' : ` Clients wait ${millis(delayMs)} for it.`;
  return {
    id: 'apiservice-unavailable',
    subject: name,
    severity: 'warning',
    // Many clusters live with one for months, and are no slower for it.
    proof: delayMs === null ? 'no-effect' : 'confirmed',
    summary: `The aggregated API ${name} is unavailable${where}${why && ` (${why})`}, which breaks ${list(broken)}.${waits}`,
    evidence: [
      reason &&
        `its condition${since ? ` since ${timestamp(since)}` : ''}: ${reason}${message ? `: ${message}` : ''}`,
      unreachableFrom.length > 0 && `the check of it fails on ${list(unreachableFrom)}`,
      where !== '' && `it passes on ${list(reachableFrom)}`,
      discovery?.error &&
        `its discovery: ${discovery.error}${discovery.ms > 0 ? `, after ${millis(discovery.ms)}` : ''}`,
      delayMs === null && 'nothing shows that it slows any request',
    ],
    next: nextStep(it),
    hosts: unreachableFrom,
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
