import { lowest } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import type { Scope } from '../../core/scope.ts';

/** Probes of one round end about this far apart. */
const sameRoundMs = 10_000;

function certificatesOf(rounds: Measured<'new-connections'>[]): string[] {
  return rounds.flatMap(({ value }) => value.connections.flatMap(({ certificate }) => certificate ?? []));
}

/** Connections through the balancer whose certificate no known server has. Null where that cannot be told. */
export function unlistedOf({ evidence, topology, limits }: Scope): { count: number; of: number } | null {
  const windowMs = limits.windowSeconds * 1000;
  const direct = topology.apiServers.map(({ id }) => evidence.recent('new-connections', id, 2 * windowMs));
  if (direct.some((rounds) => certificatesOf(rounds.slice(-1)).length === 0)) return null;
  const known = new Set(direct.flatMap(certificatesOf));
  const isUnknown = (certificate: string): boolean => !known.has(certificate);

  // A renewed certificate or a new master shows at the balancer first.
  const listedAt = evidence.latest('apiserver-list', 'cluster')?.to;
  const checkedAt = lowest([listedAt, ...direct.map((rounds) => rounds.at(-1)?.to)]) ?? 0;
  const rounds = evidence.recent('new-connections', 'cluster', windowMs);
  const seen = certificatesOf(rounds.filter(({ from }) => from <= checkedAt + sameRoundMs));
  // A balancer that ends TLS itself shows no server's certificate.
  if (seen.every(isUnknown)) return null;
  const goesOn = certificatesOf(rounds.slice(-1)).some(isUnknown);
  return { count: goesOn ? seen.filter(isUnknown).length : 0, of: seen.length };
}
