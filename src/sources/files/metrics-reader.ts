import { isIP } from 'node:net';
import { InputError } from '../../core/errors.ts';
import { number } from '../../core/format.ts';
import { applyMappings, familiesOf } from '../../core/mapping.ts';
import type { Mapping, Sample } from '../../core/mapping.ts';
import type { Observation } from '../../core/observation.ts';
import { listed } from '../../features/features.ts';
import { etcdPodHost } from '../../parse/etcd-pod.ts';
import { Latest } from '../../parse/latest.ts';
import { parseSample } from '../../parse/prometheus.ts';
import { cite } from '../../parse/reader.ts';
import type { Line, Note, Reader, Sighting } from '../../parse/reader.ts';
import { readingsByServer, seriesOf } from './apiserver-pages.ts';
import type { ApiServerPage } from './apiserver-pages.ts';
import { limits } from './limits.ts';

interface Scrape {
  first: Line;
  /** By series. A series that comes again begins the next scrape. */
  samples: Map<string, Sample>;
}

/** A scrape that holds the metrics of one kind of server. */
interface Page {
  server: Server;
  samples: Sample[];
  first: Line;
  instance: string | undefined;
}

type Server = Mapping['server'];

const serverNames: Record<Server, string> = { etcd: 'etcd', apiserver: 'API server', node: 'node_exporter' };
const mappings = listed((feature) => feature.mappings);

// The other components have a few `apiserver_` metrics too, but none that a mapping wants.
const apiServerFamilies = familiesOf(mappings).filter((family) => /^(?:apiserver|aggregator)_/.test(family));

const marks: [Server, RegExp][] = [
  // An API server has `etcd_` metrics too, but none of these.
  ['etcd', /^etcd_(?:server|disk|mvcc|debugging|network|cluster|snap|grpc)_/],
  ['apiserver', new RegExp(`^(?:${apiServerFamilies.join('|')})`)],
  ['node', /^node_(?:memory_Mem(?:Total|Available)_bytes|uname_info)\b/],
];
const wanted = new RegExp(`^(?:${familiesOf(mappings).join('|')})`);
const maxSeries = 20_000;
const onlyReading =
  'begins the only reading of an API server, which counts from its start: add a second whole page of the same server';

function serverOf(name: string): Server | undefined {
  return marks.find(([, mark]) => mark.test(name))?.[0];
}

/** Only a two-digit exponent shows that a last line is whole. */
function isWhole({ cut, text }: Line): boolean {
  return !cut || /e[+-]\d\d(?: \d+)?$/.test(text);
}

export const metricsReader: Reader = {
  understands: 'the /metrics of etcd, an API server or node_exporter, whole or grepped',
  start: () => {
    /** By the `instance` label, which a copy from Prometheus has. */
    const open = new Map<string | undefined, Scrape>();
    const pages = new Latest<Page>();
    const notes: Note[] = [];
    let sighted: (Page & { sighting: Sighting })[] = [];
    let servers: { readings: ApiServerPage[]; sighting: Sighting }[] = [];
    let held = 0;
    let claim: string | undefined;

    function close(): void {
      for (const [instance, { first, samples: bySeries }] of open) {
        const all = [...bySeries.values()];
        const samples = all.filter(({ name }) => wanted.test(name));
        for (const [server] of marks.filter(([, mark]) => all.some(({ name }) => mark.test(name))))
          pages.set(`${server} ${cite(first)}`, { server, samples, first, instance });
      }
      open.clear();
    }

    function keep(sample: Sample, line: Line, server: Server | undefined): void {
      const instance = sample.labels.instance === '' ? undefined : sample.labels.instance;
      const series = seriesOf(sample);
      if (open.get(instance)?.samples.has(series)) close();
      const scrape = open.get(instance) ?? { first: line, samples: new Map<string, Sample>() };
      if (open.size < 100) open.set(instance, scrape);
      // Other series only show where the next scrape begins, and must leave room for the wanted ones.
      const isWanted = wanted.test(sample.name);
      if (isWanted || scrape.samples.size < maxSeries) scrape.samples.set(series, sample);
      if (isWanted && (server === 'apiserver' || scrape.samples.size > maxSeries) && ++held > limits.series)
        throw new InputError(
          `${line.block.file}: the metrics hold more than the limit of ${number(limits.series)} series. Give at most two readings of each server.`,
        );
    }

    return {
      line: (line) => {
        const text = line.text.trim();
        const [latest] = open.values();
        if (latest && latest.first.block !== line.block) close();
        const family = /^(?:HELP|TYPE) (?<family>\w+) /.exec(text)?.groups?.family;
        const server = serverOf(family ?? text);
        // Most lines of most files end here.
        if (open.size === 0 && !server) return undefined;
        if (server) claim = `${serverNames[server]} metrics`;
        if (family) return claim;
        const sample = parseSample(text);
        if (!sample?.name.includes('_') || !isWhole(line)) return undefined;
        keep(sample, line, server);
        return claim;
      },
      sightings: () => {
        close();
        const all = pages.all().filter(({ server }) => server !== 'apiserver');
        sighted = all.map((page) => ({ ...page, sighting: sightingOf(page, all) }));
        const own = pages.all().filter(({ server }) => server === 'apiserver');
        servers = readingsByServer(own.map((page) => ({ ...page, asked: askedOf(page) }))).flatMap(
          (readings, _, every) =>
            readings.slice(-1).map((last) => ({
              readings,
              sighting: apiServerOf(last, every.filter((it) => it !== readings).flat()),
            })),
        );
        return [...sighted, ...servers].map(({ sighting }) => sighting);
      },
      finish: ({ now, subjects }) => {
        const observed = (
          { server, samples, first }: Omit<Page, 'instance'>,
          subject: string,
        ): Observation[] => {
          const own = mappings.filter((it) => it.server === server);
          return applyMappings(own, samples, subject).map((it) => ({
            ...it,
            from: now,
            to: now,
            source: cite(first),
          }));
        };
        const ofMasters = sighted.flatMap((page): Observation[] => {
          const { server, first, sighting } = page;
          if (server === 'etcd') return observed(page, subjects.member(sighting));
          if (!subjects.isOutsider(sighting)) return observed(page, subjects.host(sighting));
          const text = `line ${first.number} is left out: ${subjects.host(sighting)} is not one of the masters in the other files`;
          notes.push({ file: first.block.file, text });
          return [];
        });
        const ofServers = servers.flatMap(({ readings, sighting }) =>
          readings.flatMap((page) =>
            observed({ ...page, server: 'apiserver' }, subjects.apiServer(sighting)),
          ),
        );
        for (const [page, second] of servers.map(({ readings }) => readings)) {
          if (!page || second || !page.samples.some(({ name }) => /_(?:total|count)$/.test(name))) continue;
          const text = `line ${page.first.number} ${onlyReading}`;
          notes.push({ file: page.first.block.file, text });
        }
        return [...ofMasters, ...ofServers];
      },
      notes: () => notes,
    };
  },
};

/** The host that was asked, unless it was the one at whose prompt the command ran. */
function askedOf({ first, instance }: Page): string | undefined {
  const asked = (
    instance ?? /\bhttps?:\/\/(?<server>\S+?)\/metrics/.exec(first.block.command ?? '')?.groups?.server
  )
    ?.replace(/:\d+$/, '')
    .replace(/^\[|\]$/g, '');
  return asked === undefined || /^(?:127\.0\.0\.1|localhost|::1)$/.test(asked) || asked.includes('$')
    ? undefined
    : asked;
}

/** kubectl may be answered by any server, so the prompt's host says nothing. */
function apiServerOf({ first, asked }: ApiServerPage, others: ApiServerPage[]): Sighting {
  const { file } = first.block;
  const alone = others.every((other) => other.first.block.file !== file);
  const hostName = others.every((other) => other.asked !== asked) ? asked : undefined;
  return { runs: 'apiserver', hostName, unnamed: alone ? file : cite(first), hint: alone ? file : undefined };
}

function sightingOf(page: Page, all: Page[]): Sighting {
  const { server, samples, first } = page;
  const { file, command } = first.block;
  const alone =
    all.filter((other) => other.server === server && other.first.block.file === file).length === 1;
  const hostName = askedOf(page) ?? etcdPodHost(command) ?? first.host ?? undefined;
  const place = { unnamed: alone ? file : cite(first), hint: alone ? file : undefined };
  const label = (name: string, key: string): string | undefined =>
    samples.find((it) => it.name === name)?.labels[key];
  if (server === 'etcd')
    return { ...place, hostName, runs: 'etcd', memberId: label('etcd_server_id', 'server_id') };
  const address = isIP(hostName ?? '') ? hostName : undefined;
  return { ...place, address, hostName: label('node_uname_info', 'nodename') ?? hostName };
}
