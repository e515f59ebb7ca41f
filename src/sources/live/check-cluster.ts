import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../../access/failure.ts';
import { openAccess } from '../../access/open.ts';
import { isHeavy } from '../../access/probe.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { ClusterReport } from '../../core/report.ts';
import { listed } from '../../features/features.ts';
import type { ProbeRunner } from './probe-runner.ts';
import { Prober } from './prober.ts';
import type { Round } from '../../core/round.ts';
import { hasServers } from './discovery.ts';

export interface CheckOptions {
  windowMs: number;
  /** Only the access is tried, so an open verdict is no reason to look longer. */
  accessOnly?: boolean;
  /** Heavy probes to run after the window, by name. */
  heavy?: string[];
  /** Gets what is known so far, about once a second. */
  onProgress?: ((report: ClusterReport) => void) | undefined;
}

const progressEveryMs = 1000;

/** A longer look reads the counters this often, so that what comes and goes shows in several stretches. */
const stretchMs = 7000;

async function lookLonger(prober: Prober, counters: ProbeRunner[], longerMs: number): Promise<void> {
  const [began, stretches] = [performance.now(), Math.ceil(longerMs / stretchMs)];
  for (let stretch = 1; stretch <= stretches; stretch++) {
    const leftMs = began + (longerMs * stretch) / stretches - performance.now();
    if (leftMs <= 0 && stretch < stretches) continue;
    await sleep(Math.max(leftMs, 1000));
    await prober.run(counters);
  }
}

/** Counters at both ends of the window, and ping and reads all through it. */
async function probeWindow(
  config: ClusterConfig,
  prober: Prober,
  { windowMs, accessOnly }: CheckOptions,
): Promise<void> {
  const light = prober.runners.filter(({ probe }) => !isHeavy(probe));
  const end = performance.now() + windowMs;
  const first = new Map(light.map((runner) => [runner, prober.run([runner])]));
  // A first look, for probes that decide by the diagnosis. With no server there is nothing to wait for.
  const looked = withDeadline(windowMs, () => Promise.all(first.values()))
    .catch(() => undefined)
    .then(() => hasServers(config, prober.look().input.topology));
  const both = [...first].map(async ([runner, running]) => {
    await running;
    if (runner.probe.cadence !== 'counters') return;
    // One that waited for a silent server will wait again, so it begins early enough to end with the window.
    const earlyMs = runner.timeouts > 0 ? (runner.outcome?.durationMs ?? 0) : 0;
    if (earlyMs > 0) prober.look();
    // A first reading that was merely slow must not leave the two too close together to give a rate.
    const soonest = earlyMs > 0 ? 0 : performance.now() + windowMs / 2;
    if (earlyMs > 0 || (await looked))
      await sleep(Math.max(0, Math.max(end - earlyMs, soonest) - performance.now()));
    await prober.run([runner]);
  });
  await Promise.all([looked, ...both]);

  const { report } = prober.look();
  const longerMs =
    Math.max(...listed(({ needsWindowMs }) => [needsWindowMs?.(report, windowMs) ?? 0])) - windowMs;
  const counters = light.filter(({ probe }) => probe.cadence === 'counters');
  // One reading that came late would leave no rate, and so no verdict.
  const unlucky = report.status === 'unknown' ? counters.filter(({ timeouts }) => timeouts === 1) : [];
  if (longerMs > 0 && !accessOnly) await lookLonger(prober, counters, longerMs);
  else if (unlucky.length > 0) await sleep(1000).then(() => prober.run(unlucky));
}

/** Probes one cluster once. */
export async function checkCluster(config: ClusterConfig, options: CheckOptions): Promise<Round> {
  const { windowMs, heavy = [], onProgress } = options;
  const access = await openAccess(config);
  let progress: NodeJS.Timeout | undefined;
  try {
    // Nothing observed in this one run may age out of it, however long a heavy probe takes.
    const runMs = windowMs + 3_600_000;
    const spanMs = Math.max(windowMs - 1000, windowMs / 2);
    const pace = { intervalMs: runMs, windowMs: runMs, spanMs, thorough: true } as const;
    const prober = new Prober(config, access, pace, undefined, heavy);
    await prober.discover();
    progress = onProgress && setInterval(() => onProgress(prober.peek().report), progressEveryMs);
    await probeWindow(config, prober, options);
    for (const runner of prober.runners.filter(({ probe }) => heavy.includes(probe.name))) {
      prober.look();
      await prober.run([runner]);
    }
    return prober.conclude();
  } finally {
    clearInterval(progress);
    access.close();
  }
}
