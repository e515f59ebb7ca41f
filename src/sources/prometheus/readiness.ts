import type { Series } from '../../access/access.ts';
import type { Observation } from '../../core/observation.ts';
import { select } from './look.ts';
import type { Look } from './look.ts';
import { lacking } from './readings.ts';
import type { Target } from './targets.ts';

function grew({ points }: Series, from: number, to: number): boolean {
  const valueAt = (time: number): number | undefined => points.find(({ at }) => at === time)?.value;
  const now = valueAt(to);
  // A counter that fell has restarted, and has counted since.
  return now !== undefined && now !== valueAt(from);
}

/**
 * A server that is not ready still serves its metrics. They count the answers that /readyz gave to the kubelet or a
 * balancer between the last two scrapes. /metrics/slis, where it is scraped, names the checks that failed last.
 */
export async function readinessOf(look: Look, target: Target, subject: string): Promise<Observation[]> {
  const { good, matchers } = target;
  const at = good.at(-1) ?? look.at;
  const before = good.at(-2) ?? at;
  const calls = (lastMs?: number): string =>
    select('apiserver_request_total', ['subresource="/readyz"', ...matchers], lastMs);
  const answers = (await look.ask(calls(at - before + 1000), at)).filter((it) => grew(it, before, at));
  const passed = answers.some(({ labels }) => labels.code === '200');
  const failed = answers.some(({ labels }) => labels.code === '500');
  const checks = failed
    ? await look.ask(select('kubernetes_healthcheck', ['type="readyz"', ...matchers]))
    : [];
  const failing = checks.flatMap(({ labels, points }) => (points[0]?.value === 0 ? (labels.name ?? []) : []));

  const about = { subject, source: calls(), at };
  const unknown = (why: string): Observation[] =>
    lacking(['apiserver-ready'], about, { reason: 'absent', detail: `it answers scrapes, but ${why}` });
  if (!passed && !failed) return unknown('Prometheus does not show whether it is ready');
  if (passed && failed && checks.length === 0) return unknown('only some of its readiness checks passed');
  const value = { ready: passed && failing.length === 0, failing: failing.slice(0, 10) };
  return [{ kind: 'apiserver-ready', subject, source: about.source, from: at, to: at, value }];
}
