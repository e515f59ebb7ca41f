// What began, changed and ended in one round of an incident.
import type { Finding } from '../../core/report.ts';
import { isPresent, keyOf } from './tracked.ts';
import type { IncidentRound, OpenIncident, Tracked } from './tracked.ts';
import type { FindingEvent, Incident } from './types.ts';

const mostEvents = 60;

export function startOf({ began }: Finding, { at, notBefore }: IncidentRound): number {
  return began === null ? at : Math.min(at, Math.max(notBefore, Date.parse(began)));
}

function stateOf(finding: Finding): Tracked['state'] {
  return isPresent(finding) ? finding.severity : 'ended';
}

export function trackedAfter(
  { tracked }: OpenIncident,
  own: Finding[],
  { paused }: IncidentRound,
): OpenIncident['tracked'] {
  // The first round after a pause has no rates yet, so what it lacks may show again in the next.
  const waiting = Object.entries(paused ? tracked : {}).map(
    ([key, it]) => [key, it && { ...it, state: 'ended' as const }] as const,
  );
  const current = Object.fromEntries(
    own.map((finding): [string, Tracked] => {
      const { rounds = 0, explained = false } = tracked[keyOf(finding)] ?? {};
      return [
        keyOf(finding),
        {
          state: stateOf(finding),
          rounds: rounds + Number(isPresent(finding)),
          explained: explained || finding.explainedBy.length > 0,
        },
      ];
    }),
  );
  return { ...Object.fromEntries(waiting), ...current };
}

/** The middle goes first, and of that what is neither critical nor about the lead. */
function shortened(events: FindingEvent[], { lead }: Incident): FindingEvent[] {
  if (events.length <= mostEvents) return events;
  const weightOf = (event: FindingEvent): number =>
    2 * Number(keyOf(event) === keyOf(lead)) + Number(event.severity === 'critical');
  const middle = events.length / 2;
  const kept = new Set(
    [...events.entries()]
      .sort(
        ([a, first], [b, second]) =>
          weightOf(second) - weightOf(first) || Math.abs(b - middle) - Math.abs(a - middle),
      )
      .slice(0, mostEvents)
      .map(([, event]) => event),
  );
  return events.filter((event) => kept.has(event));
}

/** `own` is the incident's findings in this round. */
export function eventsAfter(
  open: OpenIncident,
  own: Finding[],
  round: IncidentRound,
): Pick<Incident, 'changes' | 'changesLeftOut'> {
  const { at, traits } = round;
  const { incident, tracked } = open;
  let events = [...incident.changes];
  const latest = (key: string): FindingEvent | undefined => events.findLast((it) => keyOf(it) === key);
  // What is no longer reported just as something worse begins has not recovered.
  const worsened = own.some((it) => stateOf(it) === 'critical' && tracked[keyOf(it)]?.state !== 'critical');
  const gone = worsened ? 'replaced' : 'ended';

  function add(kind: FindingEvent['kind'], time: number, { id, subject, severity, summary }: Finding): void {
    events.push({ kind, at: time, id, subject, severity, summary, ...(time !== at && { seenAt: at }) });
  }

  function follow(finding: Finding): void {
    const key = keyOf(finding);
    const [before, now] = [tracked[key]?.state, stateOf(finding)];
    if (before === undefined) add('began', Math.max(incident.start, startOf(finding, round)), finding);
    else if (now === before || traits[finding.id]?.looksBackOn) return;
    else if (now === 'ended') add(gone, finding.ended === null ? at : Date.parse(finding.ended), finding);
    else if (before === 'ended') {
      // It came back before it had cleared, so it had not ended.
      const last = latest(key);
      events = events.filter((it) => it !== last || it.kind === 'began' || it.kind === 'changed');
    } else add('changed', at, finding);
  }
  own.forEach(follow);

  // What is only information now, or belongs to another incident, goes with no clean rounds.
  const ownKeys = new Set(own.map(keyOf));
  for (const [key, finding] of Object.entries(tracked)) {
    const last = ownKeys.has(key) || finding?.state === 'ended' ? undefined : latest(key);
    if (last) events.push({ ...last, kind: gone, at, seenAt: at });
  }

  events.sort((a, b) => a.at - b.at);
  const changes = shortened(events, incident);
  return { changes, changesLeftOut: incident.changesLeftOut + events.length - changes.length };
}
