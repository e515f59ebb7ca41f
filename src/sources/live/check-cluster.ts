import { setTimeout as sleep } from 'node:timers/promises';
import { openAccess } from '../../access/open.ts';
import { isHeavy } from '../../access/probe.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { listed } from '../../features/features.ts';
import { Prober } from './prober.ts';
import type { Round } from '../../core/round.ts';
import { hasServers } from './discovery.ts';

export interface CheckOptions {
  windowMs: number;
  /** Heavy probes to run after the window, by name. */
  heavy?: string[];
}

/** Probes one cluster once: counters at both ends of the window, and ping and reads all through it. */
export async function checkCluster(
  config: ClusterConfig,
  { windowMs, heavy = [] }: CheckOptions,
): Promise<Round> {
  const access = await openAccess(config);
  try {
    // Nothing observed in this one run may age out of it, however long a heavy probe takes.
    const runMs = windowMs + 3_600_000;
    const spanMs = Math.max(windowMs - 1000, windowMs / 2);
    const pace = { intervalMs: runMs, windowMs: runMs, spanMs, thorough: true } as const;
    const prober = new Prober(config, access, pace, undefined, heavy);
    await prober.discover();
    const light = prober.runners.filter(({ probe }) => !isHeavy(probe));
    const windowEnd = sleep(windowMs);
    const first = new Map(light.map((runner) => [runner, prober.run([runner])]));
    await Promise.race([Promise.all(first.values()), windowEnd]);
    // A first look, for probes that decide by the diagnosis. With no server there is nothing to wait for.
    if (hasServers(config, prober.conclude(false).input.topology)) await windowEnd;
    await Promise.all(
      [...first].map(async ([runner, running]) => {
        await running;
        if (runner.probe.cadence === 'counters') await prober.run([runner]);
      }),
    );
    const { report } = prober.conclude(false);
    const longerMs = Math.max(...listed(({ needsWindowMs }) => [needsWindowMs?.(report) ?? 0])) - windowMs;
    const counters = light.filter(({ probe }) => probe.cadence === 'counters');
    // One reading that came late would leave no rate, and so no verdict.
    const unlucky = report.status === 'unknown' ? counters.filter(({ timeouts }) => timeouts === 1) : [];
    if (longerMs > 0 || unlucky.length > 0) {
      await sleep(Math.max(longerMs, 1000));
      await prober.run(longerMs > 0 ? counters : unlucky);
    }
    for (const runner of prober.runners.filter(({ probe }) => heavy.includes(probe.name))) {
      prober.conclude(false);
      await prober.run([runner]);
    }
    return prober.conclude();
  } finally {
    access.close();
  }
}
