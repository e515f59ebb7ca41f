import { iso } from '../../core/format.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';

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
  // A probe tries only what is known to be down, and its last try outlasts the repair.
  const told = past ? tries.map(({ name }) => name) : [];

  return [...new Set([...listed.keys(), ...told, ...checks.flatMap(({ down }) => down)])]
    .map((name): ApiServiceFacts => {
      const object = listed.get(name);
      const servers = (down: boolean): string[] =>
        checks.filter((it) => it.down.includes(name) === down).map(({ server }) => server);
      const [slowest] = tries.filter((it) => it.name === name).sort((a, b) => b.value.ms - a.value.ms);
      const available = servers(true).length === 0 && !told.includes(name) && object?.available === true;
      const dated = object?.available === available ? object.since : null;
      return {
        name,
        service: object?.service ?? null,
        available,
        reason: object?.reason ?? null,
        message: object?.message ?? null,
        since: dated === null ? null : iso(dated),
        unreachableFrom: servers(true),
        reachableFrom: servers(false),
        discovery: available ? null : (slowest?.value ?? null),
      };
    })
    .sort((a, b) => Number(a.available) - Number(b.available) || a.name.localeCompare(b.name, 'en'));
}
