import { isIP } from 'node:net';
import { InputError } from '../../core/errors.ts';
import type { DiagnosisInput } from '../../core/input.ts';
import type { Kind } from '../../core/observation.ts';
import type { InputUse } from '../../core/report.ts';
import type { Topology } from '../../core/topology.ts';
import { defaultThresholds } from '../../features/features.ts';
import { logPatterns } from '../../features/patterns.ts';
import { parseJson } from '../../core/json.ts';
import { highest } from '../../core/numbers.ts';
import { Logs } from '../../parse/log/logs.ts';
import type { Reading } from '../../parse/reader.ts';
import { isBundle, parseBundle } from '../bundle.ts';
import { combine } from './combine.ts';
import { limits } from './limits.ts';
import { Masters } from './masters.ts';
import { requireOneCluster } from './one-cluster.ts';
import { readSources } from './read-sources.ts';
import { readers } from './readers.ts';
import type { Source } from './sources.ts';

export interface Request {
  sources: readonly Source[];
  baseline?: Source | undefined;
  /** The present. It places times without a year, and stands in when no file has a time. */
  clock: number;
}

interface Observed {
  input: DiagnosisInput;
  uses: InputUse[];
  bundles: { file: string; input: DiagnosisInput }[];
}

/** The kinds that files give whose subject is a host. */
const aboutHosts: Kind[] = [
  'host-memory',
  'host-cpu',
  'host-disk',
  'etcd-process',
  'apiserver-process',
  'ping',
  'throughput',
];

/** Reads every file, and joins what they say into the input of a diagnosis. */
export async function observe({ sources, baseline, clock }: Request): Promise<Observed> {
  const logs = new Logs(logPatterns, clock);
  const readings = readers.map((reader) => reader.start(clock, logs));
  if (baseline) await readBaseline(baseline, readings, clock);
  const bundles: Observed['bundles'] = [];
  readings.push(bundleReading(bundles));
  const exclusive = readings.filter((_, index) => readers[index]?.exclusive);
  const listeners = { exclusive, shared: readings.filter((reading) => !exclusive.includes(reading)) };
  const uses = await readSources(sources, listeners, clock);

  const dated = highest(readings.map((reading) => reading.lastAt?.() ?? null));
  const now = highest([dated, logs.close(dated)]) ?? clock;
  const sightings = readings.flatMap((reading) => reading.sightings?.() ?? []);
  requireOneCluster(sightings);
  const masters = new Masters(sightings, commonFolder(uses));
  const observations = combine(
    readings.flatMap((reading) => reading.finish({ now, subjects: masters.subjects })),
  );
  for (const { file, text } of readings.flatMap((reading) => reading.notes?.() ?? [])) {
    uses.find((use) => use.file === file)?.notes.push(text);
  }
  const measured = new Set(
    observations.flatMap(({ kind, subject, peer }) => (aboutHosts.includes(kind) ? [subject, peer] : [])),
  );
  const topology = masters.topology('files', (address) => measured.has(address));
  if (Math.max(topology.members.length, topology.hosts.length) > limits.masters) {
    throw new InputError(
      `these files name more than the limit of ${limits.masters} masters. Give the files of one cluster.`,
    );
  }
  if (hasLooseNames(topology)) {
    const advice = "nothing ties the masters' names to their addresses: add `kubectl get nodes -o wide`";
    uses.find(({ linesUsed }) => linesUsed > 0)?.notes.push(advice);
  }
  return {
    input: { topology, observations, previous: [], now, thresholds: defaultThresholds },
    uses,
    bundles,
  };
}

function bundleReading(found: Observed['bundles']): Reading {
  return {
    json: (text, { block: { file } }) => {
      if (!text.includes('"planeprobe-bundle"')) return undefined;
      const json = parseJson(text);
      if (json === undefined) throw new InputError(`${file}: a bundle that is cut off or damaged`);
      if (!isBundle(json)) return undefined;
      found.push({ file, input: parseBundle(json, file) });
      return 'bundle';
    },
    finish: () => [],
  };
}

function hasLooseNames({ hosts }: Topology): boolean {
  return (
    hosts.some(({ name, address }) => name === address) &&
    hosts.some(({ name, address }) => name === null && isIP(address))
  );
}

function commonFolder(uses: readonly InputUse[]): string {
  const [first = [], ...others] = uses.map(({ file }) => file.split('/').slice(0, -1));
  const differs = first.findIndex((part, index) => others.some((other) => other[index] !== part));
  return first
    .slice(0, differs < 0 ? undefined : differs)
    .map((part) => `${part}/`)
    .join('');
}

async function readBaseline(source: Source, readings: Reading[], clock: number): Promise<void> {
  const shared = readings.map(({ baselineLine }): Reading => ({ line: baselineLine, finish: () => [] }));
  const uses = await readSources([source], { exclusive: [], shared }, clock);
  if (uses.every(({ linesUsed }) => linesUsed === 0))
    throw new InputError(
      `--baseline takes the log of an earlier kubespray run. ${source.name}: ${uses[0]?.notes.join('; ') ?? ''}`,
    );
}
