import { iso } from '../../core/format.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';
import { worstBy } from '../../core/verdict.ts';
import { known } from '../../core/words.ts';

export interface ApiServiceFacts {
  name: string;
  /** `namespace/name`. Null if the APIService itself was not read. */
  service: string | null;
  available: boolean;
  reason: string | null;
  message: string | null;
  /** When its condition last changed. */
  since: string | null;
  /** The API servers whose own check of it fails, and those whose check passes. */
  unreachableFrom: string[];
  reachableFrom: string[];
  /** The slowest try at its discovery, while it is unavailable. */
  discovery: { ms: number; error: string | null } | null;
}

/** Unavailable ones first. */
export function measureApiServices({ evidence, topology, past }: Measurements): ApiServiceFacts[] {
  // Of several pastes, the last is the newest.
  const listed = new Map(
    evidence.each('apiservices').flatMap(({ value = [] }) => value.map((it) => [it.name, it] as const)),
  );
  const checks = evidence
    .each('apiservices-unavailable')
    .flatMap(({ subject, value }) => (value ? { server: labelOf(topology, subject), down: value } : []));
  const tries = evidence
    .each('apiservice-discovery')
    .flatMap(({ peer = '', value }) => (value ? { name: peer, value } : []));
  // In files, a failed try shows that it is down. A probe's last try may be from before the repair.
  const failedInFiles = past ? tries.map(({ name }) => name) : [];
  const down = new Set([...failedInFiles, ...checks.flatMap((it) => it.down)]);

  return [...new Set([...listed.keys(), ...down])]
    .map((name): ApiServiceFacts => {
      const { service = null, reason = null, message = null, ...object } = { ...listed.get(name) };
      const servers = (isDown: boolean): string[] =>
        checks.filter((it) => it.down.includes(name) === isDown).map(({ server }) => server);
      const own = tries.flatMap((it) => (it.name === name ? it.value : []));
      const available = !down.has(name) && object.available === true;
      return {
        ...{ name, service, available, reason, message },
        since: object.available === available ? known(object.since, iso) : null,
        unreachableFrom: servers(true),
        reachableFrom: servers(false),
        discovery: available ? null : (worstBy(own, ({ ms }) => ms) ?? null),
      };
    })
    .sort((a, b) => Number(a.available) - Number(b.available) || a.name.localeCompare(b.name, 'en'));
}
