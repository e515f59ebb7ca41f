import { setTimeout as sleep } from 'node:timers/promises';
import { Database } from '../../src/outputs/history/database.ts';
import { historyPath } from '../../src/outputs/history/file.ts';
import { waitFor, type Lab } from '../lab/index.ts';
import { clusterOf, Served } from './served.ts';

/**
 * Kills a service with SIGKILL again and again, while eight clusters keep its history busy. Before each kill it
 * notes the rounds that `/metrics` reports as stored, and at the end it asks for each of them.
 */
export async function killRepeatedly(lab: Lab, kills: number) {
  const served = new Served(lab, {
    clusters: Array.from({ length: 8 }, (_, n) => clusterOf(lab, { name: `c${n}` })),
  });
  const reported = new Set<string>();
  const note = async () => {
    const lines = /^planeprobe_history_last_stored_timestamp_seconds\{cluster="(\w+)"\} (\S+)/gm;
    const found = [...(await served.text('/metrics')).matchAll(lines)];
    for (const [, cluster, at] of found)
      reported.add(`${cluster} ${new Date(Math.round(Number(at) * 1000)).toISOString()}`);
    return found.length > 0;
  };

  for (let kill = 0; kill < kills; kill++) {
    await served.listening();
    // One kill in five falls while the file is being created or recovered.
    if (kill % 5 > 0) await waitFor(note, { intervalMs: 20 });
    // Spread over a quarter of a second, and the same in every run.
    await sleep((kill * 97) % 250);
    await note();
    await served.daemon.kill();
  }

  await served.listening();
  const lost: string[] = [];
  for (const round of reported) {
    const [cluster, at] = round.split(' ');
    const report = await served.recall(at, cluster).catch(() => undefined);
    if (report?.observedAt !== at) lost.push(round);
  }
  await served.daemon.kill('SIGTERM');
  const database = new Database(historyPath(served.dataDir));
  const [integrity] = database.row('PRAGMA integrity_check')!;
  database.close();
  return {
    reported: reported.size,
    lost,
    integrity,
    errors: served.logs().filter(({ level }) => level === 'error'),
  };
}
