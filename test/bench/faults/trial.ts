import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  request,
  startBalancer,
  startClusterPrometheus,
  startHostLab,
  startLab,
  startNodeLab,
  steadyWrites,
  sumMetric,
  waitFor,
  type Balancer,
  type NodeLab,
} from '../../lab/index.ts';
import { check, etcdAccess, fullAccess } from '../../support/cli.ts';
import { serve } from '../../support/served.ts';
import type { Dice } from './dice.ts';
import { packRounds, type Bundle, type Phase, type Recording } from './recording.ts';
import type { Scenario } from './scenario.ts';
import { startUser, type Harm } from './user.ts';

export interface Pace {
  /** Between the rounds of `serve`. It must divide a minute. */
  everySeconds: number;
  healthyRounds: number;
  /** How long the fault is watched. */
  faultSeconds: number;
  /** Also runs `check` with each access alone. */
  alone: boolean;
  ruleFiles: string[];
}

const scrapeSeconds = 5;

function labFor({ loopback, kubelets, masters = 3 }: Scenario): Promise<unknown> {
  if (loopback) return startLab(loopback);
  return kubelets ? startNodeLab() : startHostLab({ members: masters, apiservers: masters });
}

/** Runs `work` in a lab of its own, prepared for the scenario and with its load and its user at work. */
async function inLab<T>(scenario: Scenario, dice: Dice, work: (stage: Stage) => Promise<T>): Promise<T> {
  const lab = (await labFor(scenario)) as NodeLab;
  const undos: (undefined | (() => Promise<unknown>))[] = [];
  try {
    if (!scenario.loopback) await lab.kube.listed();
    await scenario.prepare?.(lab, dice);
    const balancer = scenario.balancer && (await startBalancer(lab));
    const user = scenario.user && (await startUser(lab, balancer!, scenario.user()));
    if (!scenario.idle) undos.push((await steadyWrites(lab, { perSecond: dice.between(10, 40) })).stop);
    const inject = async () => {
      const injecting = Date.now();
      const { undo, ...injected } = await scenario.inject(lab, dice, balancer);
      undos.push(undo);
      const since = Date.now();
      return { ...injected, injecting, since, harm: async () => user?.harm(injecting, since) };
    };
    return await work({ lab, balancer, inject });
  } finally {
    // This ends the loads that run in this process. Repairing a lab that is about to go is not worth a wait.
    const undone = Promise.allSettled(undos.map((undo) => undo?.()));
    await Promise.race([undone, sleep(1000)]);
    await lab.stop();
  }
}

interface Stage {
  lab: NodeLab;
  balancer?: Balancer;
  inject: () => Promise<
    Pick<Recording, 'what' | 'causes'> & {
      injecting: number;
      since: number;
      harm: () => Promise<Harm | undefined>;
    }
  >;
}

/** Keeps the bundle of each round of `serve`, with the time at which that round began, until the lab stops. */
function followRounds(lab: NodeLab, url: string) {
  const rounds: { began: number; ended: number; bundle: Bundle }[] = [];
  const poll = async () => {
    const scrape = await request(`${url}/metrics`);
    const ended = 1000 * sumMetric(scrape, 'planeprobe_last_round_timestamp_seconds');
    if (ended === rounds.at(-1)?.ended) return;
    const began = ended - 1000 * sumMetric(scrape, 'planeprobe_round_duration_seconds');
    const bundle = JSON.parse(await request(`${url}/bundle.json`));
    // Another round may have ended between the two requests.
    if (Math.abs(bundle.now - ended) < 500) rounds.push({ began, ended, bundle });
  };
  void (async () => {
    while (!lab.site.scope.stopped) await Promise.all([poll().catch(() => {}), sleep(500)]);
  })();
  return rounds;
}

/** Injects one fault under `serve`, and runs `check` beside it. What planeprobe concludes changes nothing here. */
export function record(scenario: Scenario, dice: Dice, pace: Pace): Promise<Recording> {
  return inLab(scenario, dice, async ({ lab, balancer, inject }) => {
    const { everySeconds, healthyRounds, alone, ruleFiles } = pace;
    const common = { name: 'lab', thresholds: scenario.thresholds };
    const access = fullAccess(lab);
    const kubernetes = { ...access.kubernetes, ...(balancer && { kubeconfig: balancer.kubeconfig }) };
    const full = { ...access, ...common, kubernetes };
    // On a quick schedule, a whole minute's window would be mostly the time before the fault.
    const thresholds = { windowSeconds: Math.min(60, 8 * everySeconds), ...scenario.thresholds };
    const scraping = alone || ruleFiles.length > 0;
    const [service, prometheus] = await Promise.all([
      serve(lab, { ...full, thresholds }, `*/${everySeconds} * * * * *`),
      scraping ? startClusterPrometheus(lab, { seconds: scrapeSeconds, ruleFiles }) : undefined,
    ]);
    const rounds = followRounds(lab, service.url);
    const timeoutMs = 120_000 + 2000 * everySeconds * healthyRounds;
    await waitFor(() => rounds.length >= healthyRounds, { what: 'the healthy rounds', timeoutMs });

    const { what, causes, injecting, since, harm } = await inject();
    const until = (seconds: number) => sleep(Math.max(0, since + 1000 * seconds - Date.now()));
    const checked = async (cluster: object): Promise<Bundle> => {
      const file = join(lab.dir, 'bundle.json');
      await check(lab, { ...common, ...cluster }, ['--save', file]);
      return JSON.parse(readFileSync(file, 'utf8'));
    };
    await until(2);
    const recording: Recording = { what, causes, since, bundle: await checked(full) };
    if (alone) {
      recording.alone = {
        'kubeconfig alone': await checked({ kubernetes }),
        'etcd alone': await checked(etcdAccess(lab)),
      };
      await until(5 * scrapeSeconds);
      recording.alone['Prometheus alone'] = await checked({ prometheus: { url: prometheus!.url } });
    }
    await until(Math.max(pace.faultSeconds, scenario.watchSeconds ?? 0));
    const duringFault = () => rounds.filter(({ began }) => began > since).length;
    await waitFor(() => duringFault() >= 4, { what: 'four rounds during the fault', timeoutMs });

    const phaseOf = ({ began, ended }: (typeof rounds)[number]): Phase => {
      if (began > since) return 'fault';
      return ended < injecting ? 'healthy' : 'injecting';
    };
    const phased = rounds.map((round) => ({ phase: phaseOf(round), bundle: round.bundle }));
    return {
      ...recording,
      rounds: packRounds(phased, everySeconds),
      load: loadavg()[0],
      alerts: (await prometheus?.alerts())?.filter(({ activeAt }) => activeAt > injecting),
      harm: await harm(),
    };
  });
}

/** Shows what a scenario does to its user, with no planeprobe there, so that it stays unseen. */
export function rehearse(scenario: Scenario, dice: Dice): Promise<Harm | undefined> {
  return inLab(scenario, dice, async ({ inject }) => {
    await sleep(3000);
    const { harm } = await inject();
    await sleep(1000 * (scenario.watchSeconds ?? 14));
    return harm();
  });
}
