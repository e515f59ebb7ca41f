import { setTimeout as sleep } from 'node:timers/promises';
import { bytes, millis } from '../../src/core/format.ts';
import { sum } from '../../src/core/numbers.ts';
import { startLab, type Lab } from '../lab/index.ts';
import { etcdAccess } from '../support/cli.ts';
import { blackHole } from '../support/misbehaving.ts';
import { Served, usageOf } from '../support/served.ts';
import { median, ratioRow, type Row } from './benchmark.ts';

const intervalMs = 15_000;

async function valuesOf(served: Served, name: string, prefix = '') {
  const lines = new RegExp(`^planeprobe_${name}\\{cluster="${prefix}.*\\} (\\S+)`, 'gm');
  return [...(await served.text('/metrics')).matchAll(lines)].map(([, value]) => Number(value));
}

/** Probes rest in cycles of four rounds, so fewer turns would compare light rounds with heavy ones. */
const turns = 4;

/** One cycle of the schedule, with a scrape after each turn. `prefix` picks the clusters whose rounds are timed. */
async function measure(served: Served, prefix = '') {
  const counts = async () => ({
    rounds: sum(await valuesOf(served, 'rounds_total')),
    skipped: sum(await valuesOf(served, 'rounds_skipped_total')),
    ...usageOf(served.daemon.pid!),
  });
  const before = await counts();
  const roundSeconds: number[] = [];
  for (let turn = 0; turn < turns; turn++) {
    await sleep(intervalMs);
    roundSeconds.push(...(await valuesOf(served, 'round_duration_seconds', prefix)));
  }
  const after = await counts();
  return {
    cpuMsPerRound: (after.cpuMs - before.cpuMs) / (after.rounds - before.rounds),
    skipped: after.skipped - before.skipped,
    residentBytes: after.residentBytes,
    roundMs: roundSeconds.map((seconds) => 1000 * seconds),
  };
}

export async function run(): Promise<Row[]> {
  const labs: Lab[] = [];
  try {
    // With slow heartbeats, the idle members leave the cores to planeprobe. Three each would take 45 GB.
    const etcdFlags = ['--heartbeat-interval=500', '--election-timeout=2500'];
    while (labs.length < 100) {
      labs.push(
        ...(await Promise.all(Array.from({ length: 10 }, () => startLab({ members: 1, etcdFlags })))),
      );
    }
    const [lab] = labs;
    const { address } = lab.member(1).host;
    const hole = await blackHole(lab.site.scope, address, 2379);
    hole.swallowing = true;
    const { etcd } = etcdAccess(lab);
    const live = (n: number) => ({ ...etcdAccess(labs[n]), name: `live-${n}` });
    const dead = (n: number) => ({
      name: `dead-${n}`,
      etcd: { ...etcd, endpoints: [`https://${address}:${hole.port}`] },
    });
    const fleet = (length: number, cluster = live) => ({
      schedule: '*/15 * * * * *',
      clusters: Array.from({ length }, (_, n) => cluster(n)),
    });

    const both = await Promise.all([10, 100].map((size) => new Served(lab, fleet(size)).start()));
    const [ten, hundred] = await Promise.all(both.map((served) => measure(served)));

    const [, served] = both;
    served.write(fleet(100, (n) => (n % 2 ? dead(n) : live(n))));
    served.signal('SIGHUP');
    const { roundMs: beside } = await measure(served, 'live');

    const longest = Math.max(...hundred.roundMs, ...beside);
    return [
      {
        what: '100 clusters: the longest round',
        measured: `${millis(longest)}; ${hundred.skipped} turns skipped; ${bytes(hundred.residentBytes)} against ${bytes(ten.residentBytes)} with 10`,
        goal: 'within 15 s',
        met: longest <= intervalMs && hundred.skipped === 0,
      },
      ratioRow(
        '100 clusters: CPU for a round',
        hundred.cpuMsPerRound,
        ten.cpuMsPerRound,
        'that with 10',
        1.2,
        millis,
      ),
      ratioRow(
        '100 clusters: a live round, with half of them dead',
        median(beside),
        median(hundred.roundMs),
        'that with none dead',
        1.1,
        millis,
      ),
    ];
  } finally {
    await Promise.all(labs.map((lab) => lab.stop()));
  }
}
