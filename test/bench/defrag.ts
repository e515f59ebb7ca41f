// The pause and the gain that a plan forecasts, beside what clients and etcd then show.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytes, millis } from '../../src/core/format.ts';
import { etcdClient, fragment, startLab, steadyWrites, type Lab, type Member } from '../lab/index.ts';
import { Operator } from '../live/defrag/operator.ts';
import { timed, type Row } from './benchmark.ts';

/** The lab keeps its data in memory, where a defrag is faster than on any master. */
async function moveToDisk(lab: Lab): Promise<void> {
  const folder = mkdtempSync('/var/tmp/planeprobe-bench-');
  lab.site.scope.undo(`rm -rf ${folder}`);
  for (const member of lab.members) {
    await member.kill('SIGTERM');
    cpSync(member.dataDir, join(folder, member.name), { recursive: true });
    rmSync(member.dataDir, { recursive: true });
    await member.restart([`--data-dir=${join(folder, member.name)}`]);
  }
  await lab.healthy();
}

/** The longest linearizable read through one member, as an API server that uses only that member would see it. */
async function longestRead(lab: Lab, member: Member, until: Promise<unknown>): Promise<number> {
  const client = await etcdClient(lab, member);
  let [worst, ended] = [0, false];
  void until.finally(() => (ended = true));
  await client.get('absent');
  while (!ended) {
    worst = Math.max(worst, await timed(() => client.get('absent').exec()));
    await sleep(10);
  }
  return worst;
}

async function round(lab: Lab): Promise<{ pause: Row; gain: Row }> {
  const operator = new Operator(lab);
  const { plan, script } = await operator.approve('--all');
  const load = await steadyWrites(lab);
  const running = operator.execute(script, ['--pause=2']);
  const members = plan.members.map(({ id }) => lab.members.find((member) => member.id === id)!);
  const stalls = await Promise.all(members.map((member) => longestRead(lab, member, running)));
  await load.stop();
  const { code, output } = await running;
  if (code !== 0) throw new Error(output);

  const forecasts = plan.members.map(({ forecast }) => forecast!);
  const sizes = await Promise.all(members.map(async (member) => (await lab.status(member)).dbSize));
  const gains = plan.members.map(({ dbSizeBytes }, index) => dbSizeBytes! - sizes[index]);
  const pauses = forecasts.map(({ pauseSeconds }) => millis(pauseSeconds * 1000));
  return {
    pause: {
      what: `Defrag pause of each member (${forecasts[0].pauseBasis})`,
      measured: `forecast ${pauses.join(', ')}; clients stalled ${stalls.map(millis).join(', ')}`,
      goal: '',
      met: null,
    },
    gain: {
      what: 'Defrag gain of each member',
      measured: `forecast ${forecasts.map(({ gainBytes }) => bytes(gainBytes)).join(', ')}; got ${gains.map(bytes).join(', ')}`,
      goal: 'within 10%',
      met: gains.every((gain, index) => Math.abs(gain / forecasts[index].gainBytes - 1) <= 0.1),
    },
  };
}

export async function run(): Promise<Row[]> {
  const lab = await startLab();
  try {
    await fragment(lab, { megabytes: 210, free: 0.52 });
    await moveToDisk(lab);
    const first = await round(lab);
    // It copies as much again, and is forecast from the first.
    const second = await round(lab);
    return [first.gain, first.pause, second.pause];
  } finally {
    await lab.stop();
  }
}
