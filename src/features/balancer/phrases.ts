import { phases } from '../../core/connection.ts';
import type { Phase } from '../../core/connection.ts';
import { millis, plural } from '../../core/format.ts';
import type { RouteFacts } from './measure.ts';

export const phaseNames: Record<Phase, string> = {
  dns: 'DNS',
  proxy: 'proxy and TLS',
  connect: 'connect',
  tls: 'TLS',
  firstByte: 'first byte',
};

function placeOf({ to, subject, address }: RouteFacts): string {
  if (to === 'balancer') return `through the balancer ${address}`;
  return to === 'etcd'
    ? `to etcd on ${subject}`
    : `to the API server ${subject === address ? 'at' : 'on'} ${subject}`;
}

export function shareOf(count: number, { connections }: RouteFacts): string {
  const all = plural(connections, 'new connection');
  return count === connections
    ? `all ${all}`
    : `${Math.round((100 * count) / connections)}% of new connections (${count} of ${connections})`;
}

export function failingPhrase(route: RouteFacts): string {
  const { failed, failure } = route;
  return `${shareOf(failed, route)} ${placeOf(route)} ${failure?.reason === 'timeout' ? 'hang' : 'fail'}`;
}

export function slowPhrase(route: RouteFacts): string {
  const { slow, slowMs, slowIn } = route;
  const phase = phaseNames[slowIn ?? 'connect'];
  return `${shareOf(slow, route)} ${placeOf(route)} take ${millis(slowMs ?? 0)}, most of it for ${phase}`;
}

export function lossPhrase(route: RouteFacts): string {
  return `${shareOf(route.lost, route)} ${placeOf(route)} lose their first packet and wait a second`;
}

/** A line of evidence. */
export function routePhrase({ subject, address, connections, failed, failure, phaseMs }: RouteFacts): string {
  const times = phases.flatMap((phase) =>
    phaseMs[phase] === null ? [] : `${phaseNames[phase]} ${millis(phaseMs[phase])}`,
  );
  const failures = failure ? [`${failed} failed at ${phaseNames[failure.phase]}: ${failure.detail}`] : [];
  const parts = [plural(connections, 'new connection'), ...failures, times.join(', ')].filter(Boolean);
  return `${subject === address ? address : `${subject} (${address})`}: ${parts.join('; ')}`;
}
