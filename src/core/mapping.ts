import type { Kind, Value } from './observation.ts';

/** One value of one series, from a scrape, a paste or a query. */
export interface Sample {
  name: string;
  labels: Record<string, string>;
  value: number;
}

export type Edges = Readonly<Record<string, readonly number[] | undefined>>;

/** From one server's metric samples to observations, whether they were scraped, pasted or queried. */
export interface Mapping {
  server: 'etcd' | 'apiserver' | 'node';
  families: readonly string[];
  /** Of a histogram with many series, the only `le` values that it needs. Buckets are most of a large page. */
  edges?: Edges;
  /** All the labels that it reads, if it only adds up series: a Prometheus then sums over the others. */
  by?: readonly string[];
  /** What it gives is true of the whole cluster, so its subject is `cluster` and any one server can tell it. */
  clusterWide?: true;
  /** Null for a kind whose series are not among the samples. */
  map: (samples: readonly Sample[]) => { [K in Kind]?: Value<K> | null };
}

export type Mapped = { [K in Kind]: { kind: K; subject: string; value: Value<K> } }[Kind];

export function familiesOf(mappings: readonly Mapping[]): string[] {
  return [...new Set(mappings.flatMap(({ families }) => families))];
}

/** For the families of which no mapping needs every bucket. */
export function edgesOf(mappings: readonly Mapping[]): Edges {
  const entries = familiesOf(mappings).flatMap((family) => {
    const wanted = mappings.filter((it) => it.families.includes(family)).map((it) => it.edges?.[family]);
    return wanted.includes(undefined) ? [] : [[family, wanted.flatMap((edges) => edges ?? [])] as const];
  });
  return Object.fromEntries(entries);
}

export function applyMappings(
  mappings: readonly Mapping[],
  samples: readonly Sample[],
  subject: string,
): Mapped[] {
  return mappings.flatMap(({ map, clusterWide }) =>
    Object.entries(map(samples)).flatMap(([kind, value]) =>
      value === null ? [] : ({ kind, subject: clusterWide ? 'cluster' : subject, value } as Mapped),
    ),
  );
}
