import { expect, test } from 'vitest';
import { readingsOf } from '../../../src/outputs/history/signals.ts';
import { incidentPage } from '../../../src/outputs/report/html/incident.ts';
import { reportPage } from '../../../src/outputs/report/html/pages.ts';
import { id, now, writtenCluster } from '../../support/cluster.ts';
import { historyView } from './history-view.ts';
import { live } from './samples.ts';

const report = writtenCluster().report();

/** The incident covers points 72 to 90. */
function pageWith(series, changes = {}) {
  const view = historyView(['etcd1'], ['master-01', 'master-02'], now);
  view.series = series.map(([signal, subject, usual, during]) => ({
    signal,
    subject,
    values: Array(120).fill(usual).fill(during, 75, 85),
  }));
  const lead = { id: 'etcd-no-quorum', subject: 'prod', role: 'cause', summary: 'No quorum.' };
  const incident = { ...view.incidents[0], lead, ...changes };
  return incidentPage('prod', { incident, view, report }, now, 15_000);
}

function chartsOf(page) {
  const names = (part = '') => [...part.matchAll(/id="chart-(\w+)"/g)].map((match) => match[1]);
  const [open, folded] = page.split('id="more-charts"');
  return { open: names(open), folded: names(folded) };
}

const calm = [
  ['readMs', 'etcd1', 3, 3],
  ['writesPerSecond', 'prod', 40, 30],
];

test.each([
  ['a member that was down', [['etcdDown', 'etcd1', null, 1]], ['readMs']],
  ['a folded chart that leapt', [['webhookMs', 'policy', 20, 3000]], ['webhookMs', 'readMs']],
  ['memory that fell', [['memoryAvailableBytes', 'master-02', 8e9, 3e8]], ['memoryAvailableBytes', 'readMs']],
  ['nothing for a leap below the floor', [['commitMs', 'etcd1', 1, 9]], ['readMs']],
])("an incident's page opens with %s", (_name, series, open) => {
  expect(chartsOf(pageWith([...calm, ...series]))).toEqual({ open, folded: ['writesPerSecond'] });
});

test("an incident's page refreshes until it is over", () => {
  const refreshes = (changes) => pageWith(calm, changes).includes('data-refresh-ms="');
  expect([{ end: null }, { clearing: true }, {}].map(refreshes)).toEqual([true, true, false]);
});

test('without quorum, only the members that do not answer are drawn as down', () => {
  const cluster = writtenCluster()
    .without(/apiserver/)
    .set('etcd-status', id(1), { hasLeader: false, role: 'follower' });
  cluster.set('etcd-reads', id(1), { ms: [], failed: 1 });
  for (const n of [2, 3]) cluster.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(n), 'refused');
  const lost = cluster.report();
  expect(lost.quorum.held).toBe(false);
  const down = readingsOf(lost).filter(([signal]) => signal === 'etcdDown');
  expect(down.map(([, subject]) => subject)).toEqual(['etcd2', 'etcd3']);
});

test('a size that was not measured is not drawn as in use', () => {
  const members = report.members.map(
    (it, n) => [it, { ...it, dbSizeInUseBytes: null }, { ...it, dbSizeBytes: null }][n],
  );
  const page = reportPage({ ...report, members }, null, null, live);
  const [, ...gauges] = page.split('id="database"')[1].split('</section>')[0].split('class="gauge"');
  const layers = gauges.map((gauge) => [...gauge.matchAll(/<rect class="(\w+)"/g)].map((match) => match[1]));
  expect(layers).toEqual([['track', 'hollow', 'solid'], ['track', 'outline'], []]);
});

test('each thing that was not measured links to why, and to the step that would measure it', () => {
  const blind = writtenCluster()
    .without(/^host-|-process$/)
    .add('controller-lease', 'kube-scheduler', { lease: null });
  blind.fail(['controller-lease'], 'kube-scheduler', 'denied', 'leases are forbidden');
  const page = reportPage(blind.report(), null, null, live).replace(/\s+/g, ' ');
  const reasonOf = (what) => {
    const [, anchor] = new RegExp(`href="#(unmeasured-\\w+)">${what}</a>`).exec(page)!;
    return page.split(`id="${anchor}"`)[1].split('</dd>')[0];
  };
  expect(reasonOf('controllers')).toMatch(/leases are forbidden.*Allow .* get leases in kube-system/);
  expect(reasonOf('memory')).toContain('SSH');
  expect(reasonOf('nodes')).toContain('a kubeconfig whose user may list nodes');
});
