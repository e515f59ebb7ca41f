import { setTimeout as sleep } from 'node:timers/promises';
import { millis } from '../../src/core/format.ts';
import { request, startLab, type Lab } from '../lab/index.ts';
import { fullAccess } from '../support/cli.ts';
import { Served } from '../support/served.ts';
import { quantile, ratioRow, timed, type Row } from './benchmark.ts';

/** The p99 of planeprobe's scrapes and of node_exporter's, taken in turn while every member is frozen. */
async function scrapes(lab: Lab, config: Record<string, unknown>, forMs: number): Promise<number[]> {
  const served = await new Served(lab, config).start();
  const urls = [`${served.url}/metrics`, `http://${lab.member(1).host.address}:9100/metrics`];
  for (const member of lab.members) member.freeze();
  const times: number[][] = [[], []];
  for (const end = performance.now() + forMs; performance.now() < end; await sleep(10)) {
    for (const [index, url] of urls.entries()) times[index].push(await timed(() => request(url)));
  }
  if ((await served.metric('probe_success', 'etcd-status')) !== 0) throw new Error('The probes did not hang');
  await served.daemon.kill();
  for (const member of lab.members) member.thaw();
  await lab.healthy();
  return times.map((each) => quantile(each, 0.99));
}

export async function run(): Promise<Row[]> {
  const lab = await startLab({ ssh: true, nodeExporter: true });
  try {
    const row = (what: string, [own, peer]: number[]) =>
      ratioRow(what, own, peer, "node_exporter's", 0.5, millis);
    const usual = await scrapes(lab, { schedule: '*/15 * * * * *', clusters: [fullAccess(lab)] }, 45_000);
    // Far more scrapes meet the start or the end of a round, when the one thread is busiest.
    const hurried = await scrapes(lab, { clusters: [{ ...fullAccess(lab), timeout: '500ms' }] }, 15_000);
    return [
      row('`/metrics`, p99, while probes hang', usual),
      { ...row('the same with rounds back to back', hurried), goal: '', met: null },
    ];
  } finally {
    await lab.stop();
  }
}
