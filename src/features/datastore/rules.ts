import type { DiskLatency } from '../../core/facts.ts';
import { list, millis, plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import { diskPhrase } from '../../core/phrases.ts';
import type { Detection, Measurements, Rule } from '../../core/rule.ts';
import { refusedWrites, viewsOf, type DatastoreView } from './measure.ts';

const addEtcd =
  'To learn why, run `sudo planeprobe check` on a master, or add --endpoints with its certificates, or --prometheus.';

interface JudgedView extends DatastoreView {
  isSql: boolean;
  /** What a sentence calls the datastore. */
  store: string;
  slowReads: DiskLatency | null;
  slowWrites: DiskLatency | null;
}

/** The latest round if it is slow, or else the window if that is slow and not over yet. */
function slowOf(
  latest: DiskLatency | null,
  overall: DiskLatency | null,
  limitMs: number,
): DiskLatency | null {
  if (!latest || (latest.slow === 0 && latest.count > 0)) return null;
  // One long request moves the mean, but is no slow datastore.
  return [latest, overall].find((it) => it && (it.meanMs ?? 0) >= limitMs && it.slow >= 3) ?? null;
}

/** Empty where etcd's members are asked themselves: the API server's view would add only doubt. */
function judgedViews(measurements: Measurements): JudgedView[] {
  const { evidence, past, windowMs, limits } = measurements;
  if (evidence.each('etcd-reads').length > 0) return [];
  const latestViews = past ? [] : viewsOf(measurements, 0);
  return viewsOf(measurements, windowMs).map((view, index) => {
    const latest = latestViews[index] ?? view;
    const isSql = evidence.value('datastore-sql', view.id) !== undefined;
    return {
      ...view,
      isSql,
      store: isSql ? 'the SQL datastore' : 'etcd',
      slowReads: slowOf(latest.reads, view.reads, limits.slowDatastoreMs),
      slowWrites: slowOf(latest.writes, view.writes, limits.slowDatastoreMs),
    };
  });
}

/** The API servers that can read from the datastore, but not write to it. */
function refusedIn(views: JudgedView[], { limits }: Measurements): JudgedView[] {
  const answered = views.filter(({ answers }) => answers !== false);
  const enough = (refusedWrites(answered) ?? 0) >= limits.refusedWrites;
  return enough ? answered.filter((view) => view.refusedWrites) : [];
}

export function datastoreOutcomes(measurements: Measurements): Outcome[] {
  const views = judgedViews(measurements);
  const refused = refusedIn(views, measurements);
  return views.flatMap((view): Outcome | [] => {
    const { subject, store, answers, reads, writes } = view;
    const server = `the API server on ${subject}`;
    const failing = { part: 'etcd', subject, state: 'failing', ms: null } as const;
    if (answers === false) return { ...failing, detail: `${store} does not answer ${server}` };
    if (refused.includes(view)) return { ...failing, detail: `${store} refuses the writes of ${server}` };
    const slow = view.slowWrites ?? view.slowReads;
    const shown = slow ?? [reads, writes].find((latency) => latency?.count);
    if (!shown) return [];
    const detail = `${store} as ${server} sees it, ${diskPhrase('request', shown)}`;
    return { part: 'etcd', subject, state: slow ? 'slow' : 'ok', ms: shown.meanMs, detail };
  });
}

export const unavailable: Rule = (situation) => {
  const all = judgedViews(situation);
  const served = all.filter(({ answers }) => answers).map(({ subject }) => subject);
  return all
    .filter(({ answers }) => answers === false)
    .map((view): Detection => ({
      id: 'datastore-unavailable',
      subject: view.subject,
      severity: all.every(({ answers }) => answers === false) ? 'critical' : 'warning',
      proof: 'confirmed',
      summary: `The API server on ${view.subject} gets no answer from ${view.store}.`,
      evidence: [
        `its own check: ${view.problem ?? ''}`,
        served.length > 0 && `the same check passes on ${list(served)}`,
      ],
      next: view.isSql
        ? "Read the server's journal, and see that its database runs and has room."
        : `Look at etcd ${served.length > 0 ? `on ${view.subject}` : 'and its quorum'} before you restart any API server. ${addEtcd}`,
    }));
};

export const refusesWrites: Rule = (situation) => {
  const refused = refusedIn(judgedViews(situation), situation);
  const [first] = refused;
  if (!first) return [];
  return [
    {
      id: 'datastore-refuses-writes',
      subject: situation.topology.cluster,
      severity: 'critical',
      proof: 'confirmed',
      summary: `The API servers can read from ${first.store}, but it refuses their writes.`,
      evidence: refused.map(
        (view) => `${view.subject}: ${plural(view.refusedWrites ?? 0, 'write')} in a row failed at once`,
      ),
      next: first.isSql
        ? 'See that the database has room, and is not read-only.'
        : `The usual cause is a full database, with its NOSPACE alarm. ${addEtcd}`,
      ifExplained: { next: 'Deal with the findings above this one.' },
    },
  ];
};

export const slow: Rule = (situation) => {
  const all = judgedViews(situation);
  return all.flatMap((view): Detection | [] => {
    const { slowReads: reads, slowWrites: writes, store } = view;
    const worst = writes ?? reads;
    if (!worst || view.answers === false) return [];
    const request = `a ${writes ? 'write' : 'read'} of one object`;
    return {
      id: 'datastore-slow',
      subject: view.subject,
      severity: 'warning',
      // The API server times these by its own clock, so its own lack of CPU would look the same.
      proof: 'unconfirmed',
      summary: `The API server on ${view.subject} waits for ${store}: ${request} takes ${millis(worst.meanMs ?? 0)}.`,
      evidence: [
        writes && diskPhrase('write', writes),
        reads && diskPhrase('read', reads),
        ...all.map(
          (other) =>
            other !== view && other.writes && `${other.subject}: ${diskPhrase('write', other.writes)}`,
        ),
      ],
      next: view.isSql
        ? "Look at the database's disk, and at the CPU of that server."
        : `The usual causes are etcd's disk, the network between its members, and a master short of CPU. ${addEtcd}`,
      ifExplained: { next: 'Deal with the findings above this one.' },
      size: worst.meanMs ?? 0,
    };
  });
};
