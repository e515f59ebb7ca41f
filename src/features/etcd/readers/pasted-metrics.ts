import type { Observation } from '../../../core/observation.ts';
import { readEtcdMetrics, type EtcdPage } from './metrics.ts';
import { cite, type Line, type Reader, type Sighting } from '../../../parse/reader.ts';
import { etcdPodHost } from '../../../parse/etcd-pod.ts';
import { Latest } from '../../../parse/latest.ts';

interface Scrape {
  first: Line;
  /** By series. A series that comes again begins the next scrape. */
  samples: Map<string, string>;
}

interface Read {
  page: EtcdPage;
  first: Line;
  instance: string | undefined;
}

const sample = /^([a-z_][\w:]*)(\{.{0,2000}\})?[ \t]+([-+\d.e]+|NaN|[+-]Inf)(?: \d+)?$/i;
/** An API server has `etcd_` metrics too, but none of these. */
const serverMetric = /^etcd_(?:server|disk|mvcc|debugging|network|cluster|snap|grpc)_/;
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
        const page = readEtcdMetrics([...samples.values()].join('\n'));
        if ([...samples.keys()].some((series) => serverMetric.test(series)))
          read.set(cite(first), { page, first, instance });
      }
      open.clear();
    }

    return {
      line: (line) => {
        const text = line.text.trim();
        const [latest] = open.values();
        if (latest && latest.first.block !== line.block) close();
        const comment = /^(?:HELP|TYPE) (\w+) /.exec(text)?.[1];
        const [, name, labels = '', value = ''] = sample.exec(text) ?? [];
        const isEtcd = serverMetric.test(comment ?? name ?? '');
        const claim = isEtcd || open.size > 0 ? 'etcd metrics' : undefined;
        if (comment) return claim;
        // Only a two-digit exponent shows that a last line is whole.
        if (!name?.includes('_') || (line.cut && !/e[+-]\d\d$/.test(value))) return undefined;
        if (!claim) return undefined;
        const instance = /\binstance="([^"]+)"/.exec(labels)?.[1];
        if (open.get(instance)?.samples.has(name + labels)) close();
        const scrape = open.get(instance) ?? { first: line, samples: new Map<string, string>() };
        if (open.size < 100) open.set(instance, scrape);
        if (scrape.samples.size < maxSeries) scrape.samples.set(name + labels, text);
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
  const asked = (instance ?? /\bhttps?:\/\/(\S+?)\/metrics/.exec(command ?? '')?.[1])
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
