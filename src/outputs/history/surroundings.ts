// Which of the restarts, elections, defrags and changes around an incident are its own.
import type { IncidentBrief, Mark } from './types.ts';

type Span = Pick<IncidentBrief, 'id' | 'start' | 'end' | 'startedAfter' | 'endedBy' | 'findings'>;

/** A restart may come just before the first finding, and an election just after the last. */
const aroundMs = 60_000;

/** A change may take a while to do harm. */
const beforeMs = 600_000;

/** The time in which marks of a kind may belong to it. That of changes is the widest. */
export function reachOf(incident: Span, now: number, kind: Mark['kind']): [from: number, to: number] {
  const { start, end, startedAfter, endedBy } = incident;
  return [
    (startedAfter ?? start) - (kind === 'change' ? beforeMs : aroundMs),
    (endedBy ?? end ?? now) + aroundMs,
  ];
}

/** A process's start time is derived from the host's boot time, and may be this early. */
const wanderMs = 2000;

/** Lower is nearer. Being inside counts most, then being about the same host, then the time to its start or end. */
function distance(mark: Mark, incident: Span): number {
  const { start, startedAfter = start, end, endedBy = end ?? Infinity, findings } = incident;
  const inside = mark.at >= startedAfter - wanderMs && mark.at <= endedBy;
  // An election names the new leader, which is not the one at fault.
  const sameHost = mark.kind !== 'election' && findings.some(({ subject }) => subject === mark.subject);
  const edgeMs = Math.min(Math.abs(mark.at - start), Math.abs(mark.at - endedBy));
  // One that has stood for days contains everything, so a near edge counts as inside.
  const remote = !inside || edgeMs > aroundMs;
  return Number(remote) * 2e12 + Number(!sameHost) * 1e12 + edgeMs;
}

/** Each mark belongs to the one incident that is nearest to it. */
export function ownMarks(marks: Mark[], incident: Span, neighbours: Span[], now: number): Mark[] {
  return marks.filter((mark) => {
    const reaches = (one: Span): boolean => {
      const [from, to] = reachOf(one, now, mark.kind);
      return mark.at >= from && mark.at <= to;
    };
    const own = distance(mark, incident);
    return reaches(incident) && neighbours.filter(reaches).every((other) => own <= distance(mark, other));
  });
}
