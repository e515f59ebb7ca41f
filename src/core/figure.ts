// A figure is one number of one component. Its one declaration gives its fact in the report, its judgement, its
// metric, its table row, its chart and its Prometheus query.
import type { Facts } from './facts.ts';
import { bytes, duration, millis, number, percent } from './format.ts';
import type { Resource } from './graph.ts';
import type { Labels } from './metric.ts';
import type { Summaries } from './registry.ts';
import type { Site } from './rule.ts';
import type { SeriesSource } from './series.ts';

/** How each unit is written, and by what it is divided for Prometheus. A flag is 1 or 0, and is never drawn. */
export const units = {
  ms: { format: millis, perBaseUnit: 1000 },
  seconds: { format: (value: number) => duration(value * 1000), perBaseUnit: 1 },
  percent: { format: percent, perBaseUnit: 100 },
  bytes: { format: bytes, perBaseUnit: 1 },
  number: { format: number, perBaseUnit: 1 },
  flag: { format: number, perBaseUnit: 1 },
} as const;

export type Known = Facts & Summaries & { observedAt: string };

export interface Reading {
  /** As findings name it: mostly a host. */
  subject: string;
  /** Tells apart several readings of one subject: a stage, a service, a priority level. */
  part?: string | undefined;
  /** Default: the subject. */
  hosts?: string[];
  /** Words for `{note}`. */
  note?: string | undefined;
  labels: Labels;
  value: number | null | undefined;
  /** How many events the value rests on. Default: enough. */
  events?: number | undefined;
}

/** A figure that a feature has measured already. */
export interface FactSource {
  labels: string[];
  read: (facts: Known) => Reading[];
}

export interface FigureType {
  title: string;
  /** A clause about one reading, with `{value}` and perhaps `{part}` or `{note}`. */
  says: string;
  at: Site;
  kind: 'demand' | 'latency' | 'errors' | 'use' | 'saturation';
  unit: keyof typeof units;
  from: SeriesSource | FactSource;
  /** Below this it is never unusual, however it compares. */
  floor: number;
  /** From this on it is always unusual. A name is that of a threshold. */
  limit?: number | string;
  /** Users feel it. What is `refused` may be the client's own fault. */
  harm?: 'slow' | 'failing' | 'refused';
  /** It counts requests that ran out of time. */
  timesOut?: true;
  /** At its limit it is a fault in itself, and not the effect of another. */
  decisive?: true;
  /** At its limit it is a warning, even while no request is seen to suffer. A `risk` explains no harm either. */
  warns?: 'fault' | 'risk';
  /** It counts the same events as a figure of harm. So it tells where they come from, but not that they matter. */
  mirrors?: true;
  /** It rises when RBAC denies planeprobe's own reads. */
  countsOurDenials?: true;
  /** Of refusals: the figure that falls if they take the place of served requests. */
  displaces?: string;
  /** Where it is decided, and what is said, if nothing else explains it. `anywhere`: whichever server counts it. */
  otherwise?: { resource: Resource; says: string; anywhere?: true };
  /** It follows a member's role or the balancer's choice, so its peers are no measure. */
  uneven?: true;
  /** Parts that another figure speaks for. */
  leavesOut?: (part: string, facts: Known) => boolean;
  /** It is judged, but has no metric, chart or row. */
  internal?: true;
  /** Default: the figure's name. Several figures may share one, and are told apart by their labels. */
  metric?: string;
  /** The name under which history stores it. Default: the figure's name. */
  signal?: string;
  /** Its chart is drawn even while it is not unusual. */
  prominent?: true;
}

/** For a figure that is 1 while something is wrong, and 0 otherwise. */
export const flag = { kind: 'errors', unit: 'flag', floor: 1, limit: 1 } as const;

export type FigureTypes = Readonly<Record<string, FigureType>>;

export interface Unusual {
  /** Near its limit, unlike the same figure on the other masters, or unlike its own past. */
  by: ('limit' | 'peers' | 'past')[];
  /** How far out it is, as a multiple of what would just be normal. */
  degree: number;
  /** It is no single hiccup. */
  lasting: boolean;
  /** One clause with the value and what it is compared with. */
  text: string;
}

/** One reading of one figure, over the window, or of the latest round where that is unusual. */
export interface FigureFacts {
  name: string;
  subject: string;
  part?: string | undefined;
  /** Only where they are others than the subject. */
  hosts?: string[] | undefined;
  value: number;
  /** Null without a baseline. */
  usual: number | null;
  unusual?: Unusual | undefined;
  /** Users may feel it, even if there is too little of it to judge. planeprobe then looks deeper. */
  mayHurt?: true | undefined;
}

export function figureKey({
  name,
  subject,
  part = '',
}: Pick<FigureFacts, 'name' | 'subject' | 'part'>): string {
  return `${name} ${subject} ${part}`;
}

type Read<T> = (item: T, facts: Known) => number | null | undefined;
type About<T> = (item: T) => Omit<Reading, 'value' | 'events'>;

/** Makes sources that have one reading for each item of a list in the facts. */
export function readingsOf<T>(items: (facts: Known) => T[], labels: string[], about: About<T>) {
  return (value: Read<T>, events?: Read<T>): FactSource => ({
    labels,
    read: (facts) =>
      items(facts).map((item) => ({
        value: value(item, facts),
        events: events ? (events(item, facts) ?? 0) : undefined,
        ...about(item),
      })),
  });
}

export const ofMembers = readingsOf(
  ({ members }) => members,
  ['member'],
  ({ subject, name }) => ({ subject, labels: { member: name } }),
);

export const ofApiServers = readingsOf(
  ({ apiServers }) => apiServers,
  ['apiserver'],
  ({ subject }) => ({ subject, labels: { apiserver: subject } }),
);

export const ofMasters = readingsOf(
  ({ masters }) => masters,
  ['host'],
  ({ name }) => ({ subject: name, labels: { host: name } }),
);

/** In percent. Null where either is unknown, or there is no whole. */
export function shareOf(part: number | null | undefined, whole: number | null | undefined): number | null {
  return typeof part === 'number' && whole ? (100 * part) / whole : null;
}
