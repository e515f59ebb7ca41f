import type { Observation } from '../../observations/observation.ts';
import { mapEtcdMetrics, type EtcdPage } from '../etcd-metrics.ts';
import { parseSample, type Sample } from '../prometheus.ts';
import { cite, type Line, type Reader, type Sighting } from '../reader.ts';
import { etcdPodHost } from './etcd-pod.ts';
import { Latest } from './latest.ts';

interface Scrape {
  first: Line;
  /** By series. A series that comes again begins the next scrape. */
  samples: Map<string, Sample>;
}

interface Read {
  page: EtcdPage;
  first: Line;
  instance: string | undefined;
}

/** An API server has `etcd_` metrics too, but none of these. */
const serverMetric = /^etcd_(?:server|disk|mvcc|debugging|network|cluster|snap|grpc)_/;
const claim = 'etcd metrics';
const maxSeries = 20_000;

export const metricsReader: Reader = {
  understands: "etcd's /metrics, whole or grepped",
  start: () => {
    /** By the `instance` label, which a copy from Prometheus has. */
    const open = new Map<string | undefined, Scrape>();
    const read = new Latest<Read>();
    let sighted: (Read & { sighting: Sighting })[] = [];

    function close(): void {
      for (const [instance, { first, samples }] of open) {
        const all = [...samples.values()];
        if (all.some(({ name }) => serverMetric.test(name)))
          read.set(cite(first), { page: mapEtcdMetrics(all), first, instance });
      }
      open.clear();
    }

    return {
      line: (line) => {
        const text = line.text.trim();
        const [latest] = open.values();
        if (latest && latest.first.block !== line.block) close();
        const family = /^(?:HELP|TYPE) (?<family>\w+) /.exec(text)?.groups?.family;
        // Most lines of most files end here.
        if (open.size === 0 && !serverMetric.test(family ?? text)) return undefined;
        if (family) return claim;
        const sample = parseSample(text);
        // Only a two-digit exponent shows that a last line is whole.
        if (!sample?.name.includes('_') || (line.cut && !/e[+-]\d\d(?: \d+)?$/.test(text))) return undefined;
        const instance = sample.labels.instance === '' ? undefined : sample.labels.instance;
        const series = sample.name + JSON.stringify(sample.labels);
        if (open.get(instance)?.samples.has(series)) close();
        const scrape = open.get(instance) ?? { first: line, samples: new Map<string, Sample>() };
        if (open.size < 100) open.set(instance, scrape);
        if (scrape.samples.size < maxSeries) scrape.samples.set(series, sample);
        return claim;
      },
      sightings: () => {
        close();
        sighted = read.all().map((each) => ({ ...each, sighting: sightingOf(each, read.all()) }));
        return sighted.map(({ sighting }) => sighting);
      },
      finish: ({ now, subjects }) =>
        sighted.map(({ page, first, sighting }): Observation => ({
          kind: 'etcd-metrics',
          subject: subjects.member(sighting),
          from: now,
          to: now,
          source: cite(first),
          value: page.metrics,
        })),
    };
  },
};

function sightingOf({ page, first, instance }: Read, all: Read[]): Sighting {
  const { file, command } = first.block;
  const asked = (instance ?? /\bhttps?:\/\/(?<server>\S+?)\/metrics/.exec(command ?? '')?.groups?.server)
    ?.replace(/:\d+$/, '')
    .replace(/^\[|\]$/g, '');
  const isLocal =
    asked === undefined || /^(?:127\.0\.0\.1|localhost|::1)$/.test(asked) || asked.includes('$');
  const alone = all.filter((other) => other.first.block.file === file).length === 1;
  return {
    runs: 'etcd',
    memberId: page.memberId ?? undefined,
    hostName: isLocal ? (etcdPodHost(command) ?? first.host ?? undefined) : asked,
    unnamed: alone ? file : cite(first),
    hint: alone ? file : undefined,
  };
}
