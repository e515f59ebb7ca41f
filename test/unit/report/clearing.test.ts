import { expect, test } from 'vitest';
import { reportOf } from '../../../src/core/report.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { renderReport } from '../../../src/outputs/report/render.ts';
import { id, writtenCluster } from '../../support/cluster.ts';

const memberDown = () =>
  writtenCluster().fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(2), 'refused');
const earlier = memberDown().report();
const next = (cluster) => reportOf([diagnose({ ...cluster.input(), previous: earlier.findings })]);

test('a finding that is clearing is no cause and asks for no action, in the terminal', async () => {
  const text = (await renderReport(next(writtenCluster()), 'text')).replace(/\s+/g, ' ');
  expect(text).toContain('Recovered etcd member down: master-02 (confirming) Ruled out');
  expect(text).toContain('RECOVERED etcd-member-down, master-02 (was ');
  expect(text).toContain('Next Change nothing yet.');
  expect(text).not.toContain(' Cause ');
  expect(text).not.toContain(earlier.findings[0]!.next);
});

test('nor on the page', async () => {
  const page = await renderReport(next(writtenCluster()), 'html');
  expect(page).toContain('card verdict info');
  expect(page).toContain('<strong>No longer seen.</strong>');
  expect(page).not.toContain('<dt>Cause</dt>');
});

test('one that is still there, or that cannot be measured, is not called clearing', async () => {
  const blind = writtenCluster();
  for (const n of [1, 2, 3]) blind.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(n), 'tls');
  for (const cluster of [memberDown(), blind]) {
    const text = await renderReport(next(cluster), 'text');
    expect(text).toMatch(/(WARNING|CRITICAL) etcd-member-down/);
  }
});
