// What planeprobe saw of one scenario, kept as inputs of the diagnosis so that later code can judge it again.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { DiagnosisInput } from '../../../src/core/input.ts';
import type { ClusterReport } from '../../../src/core/report.ts';
import { carriedOver, type Carried } from '../../../src/diagnosis/carry.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { defaultThresholds, features } from '../../../src/features/features.ts';
import { parseBundle } from '../../../src/sources/bundle.ts';
import type { Alert } from '../../lab/index.ts';
import type { Cause, Scenario } from './scenario.ts';
import type { Harm } from './user.ts';

export const singleAccesses = ['kubeconfig alone', 'etcd alone', 'Prometheus alone'] as const;
export const views = ['serve', 'check', ...singleAccesses] as const;
export type View = (typeof views)[number];

export interface Bundle {
  observations: unknown[];
}

/** The windows of rounds overlap, so each observation is kept once, and a round holds indexes. */
export interface Rounds {
  everySeconds: number;
  observations: unknown[];
  list: { phase: Phase; bundle: { observations: number[] } }[];
}

/** A round that overlaps the injection is neither healthy nor held to know of the fault. */
export type Phase = 'healthy' | 'injecting' | 'fault';

export interface Recording {
  what: string;
  causes: Cause[];
  /** Of `check` with every access. */
  bundle: Bundle;
  /** Of `check` with one access. */
  alone?: Partial<Record<View, Bundle>>;
  rounds?: Rounds;
  /** When the injection was complete. */
  since?: number;
  commit?: string;
  /** The machine's load average over the last minute, at the recording's end. */
  load?: number;
  harm?: Harm;
  /** Those of the given rule files that the fault raised. */
  alerts?: Alert[];
}

export function packRounds(rounds: { phase: Phase; bundle: Bundle }[], everySeconds: number): Rounds {
  const indexes = new Map<string, number>();
  const observations: unknown[] = [];
  const indexOf = (observation: unknown) => {
    const text = JSON.stringify(observation);
    if (!indexes.has(text)) indexes.set(text, observations.push(observation) - 1);
    return indexes.get(text)!;
  };
  const list = rounds.map(({ phase, bundle }) => ({
    phase,
    bundle: {
      ...bundle,
      previous: [],
      baseline: undefined,
      changes: [],
      observations: bundle.observations.map(indexOf),
    },
  }));
  return { everySeconds, observations, list };
}

export const readRecording = (file: string | URL): Recording =>
  JSON.parse(String(gunzipSync(readFileSync(file))));

export function writeRecording(file: string, recording: Recording): void {
  writeFileSync(`${file}.new`, gzipSync(JSON.stringify(recording), { level: 9 }));
  renameSync(`${file}.new`, file);
}

/** With today's default thresholds, and not those that the bundle holds. */
export function inputOf(bundle: Bundle, { name, thresholds }: Scenario): DiagnosisInput {
  const saved = parseBundle(bundle, name);
  const { windowSeconds } = saved.thresholds;
  return { ...saved, thresholds: { ...defaultThresholds, ...thresholds, windowSeconds } };
}

function replayRounds({ observations, list }: Rounds, scenario: Scenario, using: typeof features) {
  const all = inputOf({ ...list[0].bundle, observations }, scenario).observations;
  let carried: Carried = { previous: [], baseline: undefined, changes: [] };
  return list.map(({ phase, bundle }) => {
    const input = inputOf({ ...bundle, observations: [] }, scenario);
    const observed = bundle.observations.map((index) => all[index]);
    const whole = { ...input, observations: observed, ...carried };
    const report = diagnose(whole, using);
    carried = carriedOver(whole, report);
    return { phase, report };
  });
}

export interface Replayed {
  /** Those of `serve` before the injection. */
  healthy: ClusterReport[];
  reports: Partial<Record<View, ClusterReport[]>>;
}

export function replay(recording: Recording, scenario: Scenario, using = features): Replayed {
  const rounds = recording.rounds ? replayRounds(recording.rounds, scenario, using) : [];
  const during = (wanted: Phase) => rounds.flatMap(({ phase, report }) => (phase === wanted ? [report] : []));
  const checks = Object.entries({ check: recording.bundle, ...recording.alone }).map(([view, bundle]) => [
    view,
    [diagnose(inputOf(bundle, scenario), using)],
  ]);
  return {
    healthy: during('healthy'),
    reports: { ...(recording.rounds && { serve: during('fault') }), ...Object.fromEntries(checks) },
  };
}
