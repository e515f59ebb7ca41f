// Whether two outages on one host are one fault, where the diagnosis explains neither by the other.
import { canCause } from '../../core/graph.ts';
import type { Finding } from '../../core/report.ts';
import { isPresent, lateMs, togetherMs } from './tracked.ts';
import type { Traits } from './tracked.ts';

export interface Outage {
  host: string;
  /** Of its incident. */
  start: number;
  finding: Finding;
}

/** A shutdown takes up to 90 s, and a silent Node turns NotReady after 50 s. */
const hostLossMs = 120_000;

export function outagesOf(findings: Finding[], start: number, traits: Traits): Outage[] {
  return findings
    .filter(({ id, cleanRounds }) => traits[id]?.outage && cleanRounds <= 1)
    .flatMap((finding) => {
      const { hosts, suspects, subject } = finding;
      // What implicates a suspect lists the hosts that suffer from it, and those are not down.
      const down = hosts.filter((host) => suspects.length === 0 || host === subject);
      return down.map((host) => ({ host, start, finding }));
    });
}

function followsLossOfHost(finding: Finding): boolean {
  return (['process', 'network'] as const).some((resource) =>
    canCause({ component: 'host', resource, hosts: [] }, finding),
  );
}

export function isOneOutage(earlier: Outage, later: Outage): boolean {
  const [first, second, afterMs] = [earlier.finding, later.finding, later.start - earlier.start];
  // The second may be a better name for the first, which is then no longer reported.
  const isSame =
    first.component === second.component && (first.resource === second.resource || !isPresent(first));
  if (isSame || canCause(first, second)) return afterMs <= togetherMs;
  if (followsLossOfHost(first) && followsLossOfHost(second)) return afterMs <= hostLossMs;
  return canCause(second, first) && afterMs <= lateMs;
}
