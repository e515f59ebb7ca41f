export interface Requests {
  verb: string;
  resource: string;
  count: number;
  /** Of each. */
  seconds: number;
  group?: string;
  subresource?: string;
  scope?: string;
  code?: number;
  in?: 'etcd' | 'queue' | 'admission';
}

// prettier-ignore
const edges = [0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60, Infinity];
const parts = {
  etcd: 'etcd_request_duration_seconds_sum{operation="get"}',
  queue: 'apiserver_flowcontrol_request_wait_duration_seconds_sum{execute="true"}',
  admission: 'apiserver_admission_step_admission_duration_seconds_sum{type="validate"}',
};

/** The /metrics of an API server that has served these requests. */
export function metricsPage(all: Requests[]): string {
  const series = new Map(Object.values(parts).map((name) => [name, 0]));
  const add = (name: string, value: number) => series.set(name, (series.get(name) ?? 0) + value);
  for (const { verb, resource, count, seconds, group = '', subresource = '', ...more } of all) {
    const labels = `component="apiserver",dry_run="",group="${group}",resource="${resource}",scope="${more.scope ?? 'resource'}",subresource="${subresource}",verb="${verb}",version="v1"`;
    add(`apiserver_request_total{code="${more.code ?? 200}",${labels}}`, count);
    for (const family of ['apiserver_request_duration_seconds', 'apiserver_request_sli_duration_seconds']) {
      for (const edge of edges)
        add(
          `${family}_bucket{${labels},le="${edge === Infinity ? '+Inf' : edge}"}`,
          seconds <= edge ? count : 0,
        );
      add(`${family}_sum{${labels}}`, count * seconds);
      add(`${family}_count{${labels}}`, count);
    }
    if (more.in) add(parts[more.in], count * seconds);
  }
  return [...series, ['process_start_time_seconds', 1.79e9]]
    .map(([name, value]) => `${name} ${value}\n`)
    .join('');
}
