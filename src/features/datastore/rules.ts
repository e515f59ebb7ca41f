import type { DiskLatency } from '../../core/facts.ts';
import { list, millis, plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import { diskPhrase } from '../../core/phrases.ts';
import type { Detection, Measurements, Rule } from '../../core/rule.ts';
import { refusedWrites, viewsOf } from './measure.ts';
import type { DatastoreView } from './measure.ts';

const addEtcd =
  'To learn why, run `sudo planeprobe check` on a master, or add --endpoints with its certificates, or --prometheus.';

/** Where etcd's members are asked themselves, the API server's view adds only doubt. */
function views(measurements: Measurements): DatastoreView[] {
  const asked = measurements.evidence.each('etcd-reads').length > 0;
  return asked ? [] : viewsOf(measurements, measurements.windowMs);
}

function isSql({ evidence }: Measurements, { id }: DatastoreView): boolean {
  return evidence.value('datastore-sql', id) !== undefined;
}

function storeOf(measurements: Measurements, view: DatastoreView): string {
  return isSql(measurements, view) ? 'the SQL datastore' : 'etcd';
}

/** One long request moves the mean, but is no slow datastore. */
function isSlow(latency: DiskLatency | null | undefined, limitMs: number): boolean {
  return (latency?.meanMs ?? 0) >= limitMs && (latency?.slow ?? 0) >= 3;
}

/** Over the window, and not over yet. */
function slowIn(
  measurements: Measurements,
  view: DatastoreView,
  what: 'reads' | 'writes' | 'statements',
): DiskLatency | null {
  const { past, limits } = measurements;
  const latest = past ? view[what] : viewsOf(measurements, 0).find(({ id }) => id === view.id)?.[what];
  if (latest && isSlow(latest, limits.slowDatastoreMs)) return latest;
  return isSlow(view[what], limits.slowDatastoreMs) && (latest?.slow || latest?.count === 0)
    ? view[what]
    : null;
}

/** The API servers that can read from the datastore, but not write to it. */
function refusedIn(measurements: Measurements): DatastoreView[] {
  const answered = views(measurements).filter(({ answers }) => answers !== false);
  const enough = (refusedWrites(answered) ?? 0) >= measurements.limits.refusedWrites;
  return enough ? answered.filter((view) => view.refusedWrites) : [];
}

export function datastoreOutcomes(measurements: Measurements): Outcome[] {
  const refused = refusedIn(measurements).map(({ id }) => id);
  return views(measurements).flatMap((view): Outcome[] => {
    const { subject, answers, reads, writes } = view;
    const store = storeOf(measurements, view);
    if (answers === false) {
      const detail = `${store} does not answer the API server on ${subject}`;
      return [{ part: 'etcd', subject, state: 'failing', ms: null, detail }];
    }
    if (refused.includes(view.id)) {
      const detail = `${store} refuses the writes of the API server on ${subject}`;
      return [{ part: 'etcd', subject, state: 'failing', ms: null, detail }];
    }
    const slow = slowIn(measurements, view, 'writes') ?? slowIn(measurements, view, 'reads');
    const shown = slow ?? [reads, writes].find((latency) => latency?.count);
    if (!shown) return [];
    const detail = `${store} as the API server on ${subject} sees it, ${diskPhrase('request', shown)}`;
    return [{ part: 'etcd', subject, state: slow ? 'slow' : 'ok', ms: shown.meanMs, detail }];
  });
}

export const unavailable: Rule = (situation) => {
  const all = views(situation);
  const served = all.filter(({ answers }) => answers).map(({ subject }) => subject);
  return all
    .filter(({ answers }) => answers === false)
    .map((view): Detection => ({
      id: 'datastore-unavailable',
      subject: view.subject,
      severity: all.every(({ answers }) => answers === false) ? 'critical' : 'warning',
      proof: 'confirmed',
      summary: `The API server on ${view.subject} gets no answer from ${storeOf(situation, view)}.`,
      evidence: [
        `its own check: ${view.problem ?? ''}`,
        served.length > 0 && `the same check passes on ${list(served)}`,
      ],
      next: isSql(situation, view)
        ? "Read the server's journal, and see that its database runs and has room."
        : `Look at etcd ${served.length > 0 ? `on ${view.subject}` : 'and its quorum'} before you restart any API server. ${addEtcd}`,
    }));
};

export const refusesWrites: Rule = (situation) => {
  const refused = refusedIn(situation);
  const [first] = refused;
  if (!first) return [];
  return [
    {
      id: 'datastore-refuses-writes',
      subject: situation.topology.cluster,
      severity: 'critical',
      proof: 'confirmed',
      summary: `The API servers can read from ${storeOf(situation, first)}, but it refuses their writes.`,
      evidence: refused.map(
        (view) => `${view.subject}: ${plural(view.refusedWrites ?? 0, 'write')} in a row failed at once`,
      ),
      next: isSql(situation, first)
        ? 'See that the database has room, and is not read-only.'
        : `The usual cause is a full database, with its NOSPACE alarm. ${addEtcd}`,
      ifExplained: { next: 'Deal with the findings above this one.' },
    },
  ];
};

export const slow: Rule = (situation) => {
  const all = views(situation);
  return all.flatMap((view): Detection[] => {
    const [reads, writes] = [slowIn(situation, view, 'reads'), slowIn(situation, view, 'writes')];
    const worst = writes ?? reads;
    if (!worst || view.answers === false) return [];
    const store = storeOf(situation, view);
    return [
      {
        id: 'datastore-slow',
        subject: view.subject,
        severity: 'warning',
        // The API server times these by its own clock, so its own lack of CPU would look the same.
        proof: 'unconfirmed',
        summary: `The API server on ${view.subject} waits for ${store}: a ${writes ? 'write' : 'read'} of one object takes ${millis(worst.meanMs ?? 0)}.`,
        evidence: [
          writes && diskPhrase('write', writes),
          reads && diskPhrase('read', reads),
          ...all.map(
            (other) =>
              other !== view && other.writes && `${other.subject}: ${diskPhrase('write', other.writes)}`,
          ),
        ],
        next: isSql(situation, view)
          ? "Look at the database's disk, and at the CPU of that server."
          : `The usual causes are etcd's disk, the network between its members, and a master short of CPU. ${addEtcd}`,
        ifExplained: { next: 'Deal with the findings above this one.' },
        size: worst.meanMs ?? 0,
      },
    ];
  });
};
