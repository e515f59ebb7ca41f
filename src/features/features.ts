import type { Declarations } from '../core/causes.ts';
import type { FigureTypes } from '../core/figure.ts';
import type { ClusterReport } from '../core/report.ts';
import type { SuspectId, SuspectType } from '../core/rule.ts';
import { commonThresholds, defaultsOf, type Thresholds, type ThresholdTable } from '../core/thresholds.ts';
import { aggregated } from './aggregated/feature.ts';
import { apiserver } from './apiserver/feature.ts';
import { backlog } from './backlog/feature.ts';
import { balancer } from './balancer/feature.ts';
import { certificates } from './certificates/feature.ts';
import { clients } from './clients/feature.ts';
import { consistency } from './consistency/feature.ts';
import { controllers } from './controllers/feature.ts';
import { etcd } from './etcd/feature.ts';
import type { Feature } from './feature.ts';
import { figureViews } from './figure-views.ts';
import { hosts } from './hosts/feature.ts';
import { locate } from './locate/feature.ts';
import { logs } from './logs/feature.ts';
import { network } from './network/feature.ts';
import { nodes } from './nodes/feature.ts';
import { planned } from './planned/feature.ts';
import { provisioning } from './provisioning/feature.ts';
import { self } from './self/feature.ts';
import { settings } from './settings/feature.ts';
import { stalls } from './stalls/feature.ts';
import { startup } from './startup/feature.ts';
import { storage } from './storage/feature.ts';
import { traffic } from './traffic/feature.ts';
import { transfers } from './transfers/feature.ts';
import { webhooks } from './webhooks/feature.ts';
import { datastore } from './datastore/feature.ts';

/** The order is that of the report's sections and suspects. It changes no finding. */
const declared: readonly Feature[] = [
  etcd,
  datastore,
  network,
  hosts,
  apiserver,
  balancer,
  clients,
  traffic,
  webhooks,
  aggregated,
  controllers,
  backlog,
  storage,
  consistency,
  certificates,
  startup,
  planned,
  nodes,
  provisioning,
  logs,
  stalls,
  transfers,
  settings,
  locate,
  self,
];

export const figureTypes: FigureTypes = joined(({ figures }) => figures, declared);
export const features: readonly Feature[] = [...declared, figureViews(figureTypes)];

/** Without the rules that each know one fault, to show what the general judgement finds alone. */
export function generalOnly(all: readonly Feature[]): Feature[] {
  return all.map((feature) =>
    feature === locate || feature === self ? feature : { ...feature, findings: {} },
  );
}

/** The charts of the figures that are unusual, the most unusual first. */
export function unusualSignals({ figures }: Pick<ClusterReport, 'figures'>): string[] {
  const unusual = figures
    .filter((it) => it.unusual)
    .sort((a, b) => (b.unusual?.degree ?? 0) - (a.unusual?.degree ?? 0));
  return [...new Set(unusual.map(({ name }) => figureTypes[name]?.signal ?? name))];
}

/** One table from the same table of each feature. */
export function joined<T extends object>(pick: (feature: Feature) => T | undefined, from = features): T {
  return Object.assign({}, ...from.map(pick)) as T;
}

export function listed<T>(pick: (feature: Feature) => readonly T[] | undefined, from = features): T[] {
  return from.flatMap((feature) => pick(feature) ?? []);
}

export const findingTypes: Declarations = joined(({ findings }) => findings);
export const suspectTypes = joined(({ suspects }) => suspects) as Record<SuspectId, SuspectType>;
export const thresholdTable: ThresholdTable = {
  ...commonThresholds,
  ...joined(({ thresholds }) => thresholds),
};
export const defaultThresholds = defaultsOf(thresholdTable) as Thresholds;
