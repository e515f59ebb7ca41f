import { applyMappings } from '../../src/core/mapping.ts';
import { carriedOver } from '../../src/diagnosis/carry.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { listed } from '../../src/features/features.ts';
import { parseSample } from '../../src/parse/prometheus.ts';
import { day, now, server, writtenCluster } from './cluster.ts';

/** What each series of a page grows by in one round of 15 s. */
export type Growth = Record<string, number>;

export const timed = (family: string, labels: string, count: number, ms: number): Growth => ({
  [`${family}_count{${labels}}`]: count,
  [`${family}_sum{${labels}}`]: (count * ms) / 1000,
});

const ofPods = 'verb="GET",resource="pods",subresource="",scope="resource"';
export const gets = (count: number, ms: number, failed = 0): Growth => ({
  ...timed('apiserver_request_duration_seconds', ofPods, count, ms),
  [`apiserver_request_duration_seconds_bucket{${ofPods},le="1"}`]: ms > 1000 ? 0 : count,
  [`apiserver_request_total{${ofPods},code="200"}`]: count - failed,
  ...(failed > 0 && { [`apiserver_request_total{${ofPods},code="500"}`]: failed }),
});
export const stage = (filter: string, ms: number) =>
  timed('apiserver_request_filter_duration_seconds', `filter="${filter}"`, 150, ms);
export const calls = (host: string, count: number, ms: number, code = '200'): Growth => ({
  ...timed('rest_client_request_duration_seconds', `host="${host}",verb="POST"`, count, ms),
  [`rest_client_requests_total{host="${host}",method="POST",code="${code}"}`]: count,
});

const usual: Growth = {
  ...gets(150, 4),
  ...stage('authentication', 0.1),
  ...stage('authorization', 0.1),
  'authentication_attempts{result="success"}': 150,
  'authorization_attempts_total{result="allowed"}': 150,
  ...calls('[::1]:6443', 3, 5),
  'rest_client_requests_total{host="[::1]:6443",method="GET",code="200"}': 5,
};

const mappings = listed((feature) => feature.mappings).filter((it) => it.server === 'apiserver');
const roundsADay = day / 15_000;

/**
 * The written cluster, with the API servers' pages of a day of usual work and then `rounds` rounds. `change` gives what
 * differs from the usual on server `n`, in the round that ended `back` rounds ago.
 */
export function withPages(
  change: (n: number, back: number) => Growth | false,
  { rounds = 4, seconds = 15, always = {} } = {},
) {
  const cluster = writtenCluster();
  for (const n of [1, 2, 3]) {
    const normal = { ...usual, ...always };
    const totals = new Map(Object.entries(normal).map(([series, growth]) => [series, growth * roundsADay]));
    for (let back = rounds; back >= 0; back--) {
      const growth = back === rounds ? {} : { ...normal, ...change(n, back) };
      for (const [series, amount] of Object.entries(growth))
        totals.set(series, (totals.get(series) ?? 0) + amount);
      const lines = [...totals, ['process_start_time_seconds', (now - day) / 1000]];
      const samples = lines.map(([series, value]) => parseSample(`${series} ${value}`));
      for (const { kind, value } of applyMappings(mappings, samples, server(n)))
        if (kind === 'apiserver-series' || kind === 'work-counts')
          cluster.add(kind, server(n), value, { at: now - back * seconds * 1000, expiresAt: now + 45_000 });
    }
  }
  return cluster;
}

/** What `serve` carries into its next round after this many like the given one. */
export function after(rounds: number, cluster, carried = {}) {
  for (let round = 0; round < rounds; round++) {
    const input = cluster.input(carried);
    carried = carriedOver(input, diagnose(input));
  }
  return carried;
}
