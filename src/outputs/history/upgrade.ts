// Incidents as earlier releases stored them.
import { redactAll } from '../../core/redact.ts';
import type { OpenIncident, Tracked } from './tracked.ts';
import type { Incident } from './types.ts';

/** As releases 0.1.0 and 0.2.0 carried one from round to round. The first wrote no `states`. */
interface EarlierOpenIncident {
  incident: Partial<Incident>;
  standing: string[];
  states?: Record<string, Tracked['state']>;
  calmSince: number | null;
  badness: number;
}

/** Release 0.1.0 kept no lead and no timeline, and redacted nothing. It listed the findings by rank, as they appeared. */
export function upgradedIncident(stored: Partial<Incident>): Incident {
  if (stored.subjects) return stored as Incident;
  // Release 0.2.0 left Secrets' names in.
  const incident = redactAll(stored as Incident);
  if (stored.lead) return incident;
  const [first = { id: 'cause-not-found', subject: '' }] = incident.findings;
  return {
    ...incident,
    foundStanding: false,
    clearing: false,
    lead: { ...first, role: 'cause', summary: incident.headline },
    changes: [],
    changesLeftOut: 0,
  };
}

/** `lastAt` is the round that stored it. */
export function upgradedOpenIncident(
  stored: OpenIncident | EarlierOpenIncident,
  lastAt: number,
): OpenIncident {
  if ('tracked' in stored) return stored;
  const { standing, states = {}, calmSince, badness } = stored;
  const incident = { ...upgradedIncident(stored.incident), end: calmSince };
  const usual = incident.status === 'critical' ? 'critical' : 'warning';
  const tracked = standing.map((key): [string, Tracked] => [
    key,
    { state: states[key] ?? usual, rounds: 1, explained: false },
  ]);
  return {
    incident,
    tracked: Object.fromEntries(tracked),
    seenAt: lastAt,
    calmRounds: calmSince === null ? 0 : 1,
    suffered: false,
    badness,
  };
}
