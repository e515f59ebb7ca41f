import { isActive, namesCause } from '../../core/causes.ts';
import { millis } from '../../core/format.ts';
import { components } from '../../core/graph.ts';
import { isBad, way } from '../../core/health.ts';
import type { Hop, Outcome } from '../../core/health.ts';
import { highest, median } from '../../core/numbers.ts';
import type { ClusterReport, Finding } from '../../core/report.ts';
import { hopNames } from '../../core/words.ts';
import type { Tone } from '../../core/words.ts';
import { suspectTypes } from '../../features/features.ts';
import { some } from './names.ts';

/** One hop of a request, as the first screen shows it. */
export interface HopView {
  name: string;
  /** `info` is for a hop of which nothing was to be measured. */
  tone: Tone;
  state: string;
  /** Empty where there is none. */
  time: string;
  where: string;
  finding?: Finding | undefined;
}

type Look = Pick<HopView, 'tone' | 'state'>;

const ofHosts = ['cpu', 'memory', 'network'];

/** Nothing times the hosts. The suspects that lie there stand for them. */
function bySuspects({ suspects }: ClusterReport, hop: Hop): Look {
  const states = suspects
    .filter(({ id }) => ofHosts.includes(suspectTypes[id].covers.resource ?? ''))
    .map(({ state }) => state);
  if (hop !== 'hosts' || !states.some((state) => state !== 'not-measured'))
    return { tone: 'info', state: 'No data' };
  return states.every((state) => state === 'ruled-out')
    ? { tone: 'ok', state: 'OK' }
    : { tone: 'info', state: 'Unclear' };
}

function lookOf(cluster: ClusterReport, hop: Hop, outcomes: Outcome[], findings: Finding[]): Look {
  const has = (wanted: Outcome['state']): boolean => outcomes.some(({ state }) => state === wanted);
  const tone = findings.some(({ severity }) => severity === 'critical') ? 'critical' : 'warning';
  if (has('failing')) return { tone, state: 'Failing' };
  if (has('slow')) return { tone, state: 'Slow' };
  if (findings[0])
    return { tone, state: findings.some(({ role }) => role === 'cause') ? 'Fault' : 'Suspect' };
  if (has('unknown')) return { tone: 'unknown', state: 'Unknown' };
  return has('ok') ? { tone: 'ok', state: 'OK' } : bySuspects(cluster, hop);
}

function viewOf(cluster: ClusterReport, hop: Hop): HopView {
  const outcomes = cluster.outcomes.filter(({ part }) => part === hop);
  const findings = cluster.findings.filter((it) => isActive(it) && components[it.component].hop === hop);
  const bad = outcomes.filter(isBad);
  // Where requests are OK, only a cause marks the hop.
  const marking = bad.length > 0 ? findings : findings.filter(namesCause);
  const failing = bad.filter(({ state }) => state === 'failing');
  const unknown = outcomes.filter(({ state }) => state === 'unknown');
  const firstOf = <T>(...lists: T[][]): T[] => lists.find((items) => items.length > 0) ?? [];
  const named = firstOf<{ subject: string }>(failing, bad, marking, unknown, outcomes);
  const times = firstOf(failing, bad, outcomes).map(({ ms }) => ms);
  const ms = bad.length > 0 ? highest(times) : median(times);
  return {
    name: hopNames[hop],
    ...lookOf(cluster, hop, outcomes, marking),
    time: ms === null ? '' : millis(ms),
    where: some([...new Set(named.map(({ subject }) => subject))].filter((it) => it !== cluster.name)),
    finding: marking[0],
  };
}

/** The way of a request, from the outcomes and findings alone. Nothing if no hop of it was measured. */
export function hopsOf(cluster: ClusterReport): HopView[] {
  const measured = new Set(cluster.outcomes.map(({ part }) => part));
  if (!way.some((hop) => measured.has(hop))) return [];
  return way.map((hop) =>
    hop === 'balancer' && cluster.routes.some(({ kubeconfig, to }) => kubeconfig && to !== hop)
      ? { name: hopNames[hop], tone: 'info', state: 'None seen', time: '', where: '' }
      : viewOf(cluster, hop),
  );
}
