import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import type { ClusterReport } from '../../../src/core/report.ts';
import { startBalancer, steadyWrites, type NodeLab } from '../../lab/index.ts';
import { check, etcdAccess, fullAccess } from '../../support/cli.ts';
import { serve } from '../../support/served.ts';
import type { Dice } from './dice.ts';
import { claims, clearsTheGuilty, misleads, names } from './judge.ts';
import type { Cause, Scenario } from './scenarios.ts';

export interface Outcome {
  /** What it led with at the end. */
  named: string;
  seconds: number | null;
  /** Any other cause with which it led at any time. */
  wrong: string | undefined;
  ruledOut: boolean;
}

export interface Trial {
  what: string;
  causes: Cause[];
  full: Outcome;
  etcdOnly: Outcome;
  checked: Outcome;
}

const giveUpMs = 75_000;
const scheduleMs = 15_000;
/** A round at the default schedule, from its first sample to its report. */
const wholeRoundMs = 17_000;

function outcome(reports: ClusterReport[], since: number, causes: Cause[], scenario: Scenario): Outcome {
  const age = (report: ClusterReport) => Date.parse(report.observedAt) - since;
  const right = reports.find((report) => names(report, causes));
  const [first] = claims(right ?? reports.at(-1)!);
  return {
    named: first ? `${first.id} on ${first.subject}` : 'no cause',
    seconds: right ? age(right) / 1000 : null,
    wrong:
      reports.map((report) => misleads(report, causes, scenario.alsoTrue)).find(Boolean) ??
      reports.find(({ status }) => scenario.silent && status !== 'ok')?.headline,
    // A round that mostly predates the fault may rightly have seen nothing.
    ruledOut: reports.some(
      (report) => (report === right || age(report) >= wholeRoundMs) && clearsTheGuilty(report, causes),
    ),
  };
}

/** Injects one fault under two fresh services, with every access and with etcd's alone, and runs `check` beside them. */
export async function trial(lab: NodeLab, scenario: Scenario, dice: Dice, saveAs: string): Promise<Trial> {
  const { thresholds } = scenario;
  const balancer = scenario.balancer && (await startBalancer(lab));
  const access = {
    ...fullAccess(lab),
    thresholds,
    ...(balancer && { kubernetes: { kubeconfig: balancer.kubeconfig } }),
  };
  const load = scenario.idle ? undefined : await steadyWrites(lab, { perSecond: dice.between(10, 40) });
  const services = await Promise.all(
    [access, { ...etcdAccess(lab), thresholds }].map((cluster) => serve(lab, cluster, '*/15 * * * * *')),
  );
  const { what, causes, undo } = await scenario.inject(lab, dice, balancer);
  const since = Date.now();
  try {
    const bundle = join(lab.dir, 'bundle.json');
    const checking = sleep(2000).then(() => check(lab, access, ['--save', bundle]));
    const seen: ClusterReport[][] = [[], []];
    const finished = () => {
      if (causes.length === 0) return seen.every((reports) => reports.length >= 2);
      const right = seen[0].find((report) => names(report, causes));
      // The other service gets the same round.
      return (
        right &&
        seen[1].some(({ observedAt }) => Date.parse(observedAt) > Date.parse(right.observedAt) - 7000)
      );
    };
    while (!finished() && Date.now() - since < giveUpMs) {
      await sleep(500);
      for (const [index, service] of services.entries()) {
        const report = await service.report();
        const began = Math.floor(Date.parse(report.observedAt) / scheduleMs) * scheduleMs;
        const fresh = began > since && report.observedAt !== seen[index].at(-1)?.observedAt;
        if (fresh) seen[index].push(report);
      }
    }
    const { report } = await checking;
    mkdirSync(join(saveAs, '..'), { recursive: true });
    const captured = {
      causes,
      alsoTrue: scenario.alsoTrue,
      bundle: JSON.parse(readFileSync(bundle, 'utf8')),
    };
    writeFileSync(`${saveAs}.json.gz`, gzipSync(JSON.stringify(captured)));
    writeFileSync(`${saveAs}.rounds.json`, JSON.stringify({ since, full: seen[0], etcdOnly: seen[1] }));
    return {
      what,
      causes,
      full: outcome(seen[0], since, causes, scenario),
      etcdOnly: outcome(seen[1], since, causes, scenario),
      checked: { ...outcome([report], since, causes, scenario), ruledOut: clearsTheGuilty(report, causes) },
    };
  } finally {
    await Promise.all(services.map(({ daemon }) => daemon.kill('SIGTERM')));
    await undo?.();
    await balancer?.daemon.kill();
    await load?.stop();
    await lab.healthy();
    await lab.kube.ready();
  }
}
