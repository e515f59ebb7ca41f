import type { Declarations } from '../core/causes.ts';
import type { Observation } from '../core/observation.ts';
import { labelOf } from '../core/phrases.ts';
import type { Finding } from '../core/report.ts';
import type { Detection, Situation } from '../core/rule.ts';

/** Why its end cannot have been seen: a kind of observation that showed it has since failed wherever it could tell. */
function blindness(
  { evidence, topology }: Situation,
  finding: Finding,
  types: Declarations,
): string | undefined {
  const { id, subject, hosts, sources } = finding;
  const failed = ({ missing }: Observation): boolean => missing !== undefined && missing.reason !== 'absent';
  const lost = (types[id]?.restsOn ?? []).flatMap((kind) => {
    const all = (evidence.each(kind) as Observation[]).filter(({ source }) => sources.includes(source));
    const own = all.filter((it) => [subject, ...hosts].includes(labelOf(topology, it.subject)));
    const telling = own.length > 0 ? own : all;
    return telling.every(failed) ? telling : [];
  });
  // A probe that breaks down as a whole leaves its earlier observations to expire.
  const broken = evidence.each('probe').filter((it) => failed(it) && sources.includes(it.peer ?? ''));
  return [...lost, ...broken][0]?.missing?.detail;
}

/** Earlier findings that no rule raised this time. Only a round that could have shown one counts towards its end. */
export function clearing(
  situation: Situation,
  absent: readonly Finding[],
  detected: readonly Detection[],
  types: Declarations,
): Finding[] {
  // What is down now is no longer slow, and the finding that says so takes over.
  const out = new Set(
    detected.flatMap(({ id, subject, severity }) =>
      types[id]?.impact === 'outage' && severity !== 'info' && id !== 'cause-not-found' ? subject : [],
    ),
  );
  return absent.flatMap((finding): Finding[] => {
    const { severity, subject, cleanRounds } = finding;
    const unmeasured =
      severity === 'info' || out.has(subject) ? undefined : blindness(situation, finding, types);
    if (unmeasured) return [{ ...finding, unmeasured, cleanRounds: Math.max(1, cleanRounds) }];
    return cleanRounds + 1 < situation.limits.cleanRounds
      ? [{ ...finding, unmeasured: undefined, cleanRounds: cleanRounds + 1 }]
      : [];
  });
}
