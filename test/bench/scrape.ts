import { setTimeout as sleep } from 'node:timers/promises';
import { millis } from '../../src/text/format.ts';
import { request, startLab } from '../lab/index.ts';
import { fullAccess } from '../support/cli.ts';
import { Served } from '../support/served.ts';
import { quantile, ratioRow, timed, type Row } from './benchmark.ts';

export async function run(): Promise<Row[]> {
  const lab = await startLab({ ssh: true, nodeExporter: true });
  try {
    // Short deadlines end many rounds, and the first scrape after each has to build its answer anew.
    const served = await new Served(lab, { clusters: [{ ...fullAccess(lab), timeout: '500ms' }] }).start();
    const urls = [`${served.url}/metrics`, `http://${lab.member(1).host.address}:9100/metrics`];
    for (const member of lab.members) member.freeze();

    const times: number[][] = [[], []];
    for (let scrape = -20; scrape < 300; scrape++) {
      for (const [index, url] of urls.entries()) {
        const ms = await timed(() => request(url));
        if (scrape >= 0) times[index].push(ms);
      }
      await sleep(10);
    }
    if ((await served.metric('probe_success', 'etcd-status')) !== 0)
      throw new Error('The probes did not hang');
    const [own, peer] = times.map((each) => quantile(each, 0.99));
    return [ratioRow('`/metrics`, p99, while probes hang', own, peer, "node_exporter's", 1, millis)];
  } finally {
    await lab.stop();
  }
}
