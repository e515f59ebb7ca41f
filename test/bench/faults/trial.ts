import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterReport } from '../../../src/core/report.ts';
import {
  startBalancer,
  startClusterPrometheus,
  startHostLab,
  startLab,
  startNodeLab,
  steadyWrites,
  type Alert,
  type NodeLab,
} from '../../lab/index.ts';
import { check, etcdAccess, fullAccess } from '../../support/cli.ts';
import { serve } from '../../support/served.ts';
import type { Dice } from './dice.ts';
import { names } from './judge.ts';
import type { Cause, Scenario } from './scenarios.ts';

export const views = ['serve', 'check', 'kubeconfig alone', 'etcd alone', 'Prometheus alone'] as const;
export type View = (typeof views)[number];

/** What was seen, not yet judged. */
export interface Trial {
  what: string;
  causes: Cause[];
  since: number;
  reports: Record<View, ClusterReport[]>;
  /** Those of the given rule files that the fault raised. */
  alerts: Alert[];
  /** Of `check` with every access. */
  bundle: unknown;
}

const giveUpMs = 75_000;
const scheduleMs = 15_000;
const scrapeSeconds = 5;

function labFor({ loopback, kubelets, masters = 3 }: Scenario): Promise<unknown> {
  if (loopback) return startLab(loopback);
  return kubelets ? startNodeLab() : startHostLab({ members: masters, apiservers: masters });
}

/** The rounds that began after the fault, until one names it. With no fault, two. */
async function roundsOf(report: () => Promise<ClusterReport>, causes: Cause[], since: number) {
  const seen: ClusterReport[] = [];
  const done = () => (causes.length === 0 ? seen.length >= 2 : seen.some((it) => names(it, causes)));
  while (!done() && Date.now() - since < giveUpMs) {
    await sleep(1000);
    const latest = await report();
    const began = Math.floor(Date.parse(latest.observedAt) / scheduleMs) * scheduleMs;
    if (began > since && latest.observedAt !== seen.at(-1)?.observedAt) seen.push(latest);
  }
  return seen;
}

/** Injects one fault into a lab of its own under `serve`, and runs `check` with each access in turn. */
export async function trial(scenario: Scenario, dice: Dice, ruleFiles: string[]): Promise<Trial> {
  const lab = (await labFor(scenario)) as NodeLab;
  const undos: (undefined | (() => Promise<unknown>))[] = [];
  try {
    await scenario.prepare?.(lab);
    const balancer = scenario.balancer && (await startBalancer(lab));
    const common = { name: 'lab', thresholds: scenario.thresholds };
    const full = { ...fullAccess(lab), ...common };
    const kubernetes = { ...full.kubernetes, ...(balancer && { kubeconfig: balancer.kubeconfig }) };
    if (!scenario.idle) undos.push((await steadyWrites(lab, { perSecond: dice.between(10, 40) })).stop);
    const [service, prometheus] = await Promise.all([
      serve(lab, { ...full, kubernetes }, '*/15 * * * * *'),
      startClusterPrometheus(lab, { seconds: scrapeSeconds, ruleFiles }),
    ]);

    const injecting = Date.now();
    const { what, causes, undo } = await scenario.inject(lab, dice, balancer);
    undos.push(undo);
    const since = Date.now();
    const bundle = join(lab.dir, 'bundle.json');
    const checked = async (access: object, args: string[] = []) => [
      (await check(lab, { ...common, ...access }, args)).report,
    ];
    const checks = async () => {
      await sleep(2000);
      const direct = {
        check: await checked({ ...full, kubernetes }, ['--save', bundle]),
        'kubeconfig alone': await checked({ kubernetes }),
        'etcd alone': await checked(etcdAccess(lab)),
      };
      await sleep(Math.max(0, since + 5000 * scrapeSeconds - Date.now()));
      return { ...direct, 'Prometheus alone': await checked({ prometheus: { url: prometheus.url } }) };
    };
    const [rounds, others] = await Promise.all([roundsOf(service.report, causes, since), checks()]);
    return {
      what,
      causes,
      since,
      reports: { serve: rounds, ...others },
      alerts: (await prometheus.alerts()).filter(({ activeAt }) => activeAt > injecting),
      bundle: JSON.parse(readFileSync(bundle, 'utf8')),
    };
  } finally {
    // Ends the loads that run in this process.
    await Promise.allSettled(undos.map((undo) => undo?.()));
    await lab.stop();
  }
}
