import type { Measured, Observation } from '../../core/observation.ts';

type Part = Measured<'etcd-metrics'> | Measured<'etcd-status'>;

const hasContent = (value: unknown): boolean =>
  value !== null && (typeof value !== 'object' || Object.keys(value).length > 0);

function filled<T extends Part>(main: T, other: T): T {
  const known = Object.entries(main.value).filter(([, value]) => hasContent(value));
  return { ...main, value: { ...other.value, ...Object.fromEntries(known) } };
}

/** Two greps of one page are one reading. Only a counter that both hold makes them two. */
function readings(scrapes: Measured<'etcd-metrics'>[]): Measured<'etcd-metrics'>[] {
  const all: Measured<'etcd-metrics'>[] = [];
  for (const scrape of scrapes) {
    const last = all.at(-1);
    const repeats = (['fsync', 'commit', 'slowRequests'] as const).some(
      (key) => last?.value[key] !== null && scrape.value[key] !== null,
    );
    if (!last || repeats) all.push(scrape);
    else {
      // The line that gives the size is the one to cite.
      const { source } = scrape.value.dbSizeBytes === null ? last : scrape;
      all[all.length - 1] = { ...filled(scrape, last), source };
    }
  }
  // A paste has no time, but within one run of a process the later reading has counted more.
  const oneRun = new Set(all.map(({ value }) => value.startedAt)).size === 1;
  return oneRun ? all.sort((a, b) => (a.value.fsync?.count ?? 0) - (b.value.fsync?.count ?? 0)) : all;
}

/** Pastes about one member have no order in time, so none may hide what another says. */
export function combine(observations: readonly Observation[]): Observation[] {
  const rest: Observation[] = [];
  const scrapes = new Map<string, Measured<'etcd-metrics'>[]>();
  const statuses = new Map<string, Measured<'etcd-status'>>();
  for (const item of observations) {
    if (item.kind === 'etcd-metrics' && item.value)
      scrapes.set(item.subject, [...(scrapes.get(item.subject) ?? []), item]);
    else if (item.kind === 'etcd-status' && item.value) {
      const known = statuses.get(item.subject) ?? item;
      // A table rounds the size and may lack the part in use; the two must come from one look.
      const knowsMore = item.value.dbSizeInUseBytes === null && known.value.dbSizeInUseBytes !== null;
      statuses.set(item.subject, knowsMore ? filled(known, item) : filled(item, known));
    } else rest.push(item);
  }
  return [...statuses.values(), ...[...scrapes.values()].flatMap(readings), ...rest];
}
