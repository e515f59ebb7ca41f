import type { Facts } from '../../core/facts.ts';
import { iso } from '../../core/format.ts';
import type { Measured } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Scope } from '../../core/scope.ts';

/** Readings this close together are of one round. */
const sameRoundMs = 10_000;

/** What a server presents outranks its file, until the server stops answering. */
function precedence({ to, value }: Measured<'certificate'>): number {
  return to + (value.file === undefined ? sameRoundMs : 0);
}

export function measureCertificates({ evidence, topology }: Scope): Facts['certificates'] {
  const readings = evidence.each('certificate').filter((item) => !item.missing);
  const found = new Map<string, Facts['certificates'][number]>();
  for (const { subject: id, peer: name = '', value } of readings.sort(
    (a, b) => precedence(a) - precedence(b),
  )) {
    const subject = labelOf(topology, id);
    const key = `${subject}\0${name}`;
    const file = value.file ?? found.get(key)?.file ?? null;
    const validFrom = value.validFrom === undefined ? null : iso(value.validFrom);
    found.set(key, { subject, name, validFrom, expiresAt: iso(value.expiresAt), file });
  }
  return [...found].sort(([a], [b]) => a.localeCompare(b, 'en')).map(([, certificate]) => certificate);
}
