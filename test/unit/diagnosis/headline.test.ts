import { expect, onTestFinished, test } from 'vitest';
import type { Outcome } from '../../../src/core/health.ts';
import { reportOf } from '../../../src/core/report.ts';
import { features } from '../../../src/features/features.ts';
import { renderReport } from '../../../src/outputs/report/render.ts';
import { hopsOf } from '../../../src/outputs/report/way.ts';
import { address, day, id, now, server, writtenCluster } from '../../support/cluster.ts';

/** A report with outcomes of which no rule knows. */
function withOutcomes(outcomes: Outcome[], cluster = writtenCluster()) {
  features.push({ outcomes: () => outcomes });
  onTestFinished(() => void features.pop());
  return cluster.report();
}
const outcome = (part, state, subject = 'prod', ms = null): Outcome => ({
  part,
  state,
  subject,
  ms,
  detail: `${part} detail`,
});
const states = (report) =>
  hopsOf(report)
    .map(({ state }) => state)
    .join();

test.each([
  [
    [outcome('controllers', 'failing')],
    /^The control plane is failing: controllers detail\. Cause not found/,
  ],
  [
    [outcome('apiserver', 'failing', 'master-02')],
    /^The control plane is failing: apiserver detail\. Cause not found/,
  ],
  [
    [outcome('balancer', 'failing', 'lb:443'), outcome('nodes', 'unknown')],
    /^The control plane is failing: balancer detail/,
  ],
  [
    [outcome('apiserver', 'slow', 'prod', 2000)],
    /^The control plane is slow now\. Worst: apiserver detail\. The time goes to the API server\. Cause not found/,
  ],
  [
    [outcome('balancer', 'slow', 'lb:443', 900)],
    /slow now, through the balancer lb:443\..* The time goes to the balancer\. Cause not found/,
  ],
  [
    [outcome('apiserver', 'slow', 'master-01', 900), outcome('etcd', 'slow', 'master-01', 800)],
    /The time goes to etcd\./,
  ],
  [
    [outcome('apiserver', 'slow', 'master-01', 9000), outcome('etcd', 'slow', 'master-01', 200)],
    /The time goes to the API server\./,
  ],
  [['a', 'b', 'c'].map((name) => outcome('apiserver', 'slow', name, 900)), /through a, b and c\./],
])('a bad outcome of any hop leads the headline (%#)', (outcomes, headline) => {
  expect(withOutcomes(outcomes).headline).toMatch(headline);
});

test('a mere risk is not offered as the cause of a bad outcome', () => {
  const cluster = writtenCluster().add(
    'certificate',
    id(1),
    { expiresAt: now + 10 * day },
    { peer: 'etcd server' },
  );
  expect(withOutcomes([outcome('apiserver', 'slow', 'master-02', 900)], cluster).headline).toMatch(
    /Cause not found.* Also: .*certificate/,
  );
});

test('a fault of the API server does not account for etcd', () => {
  const cluster = writtenCluster().fail(['apiserver-ready', 'apiserver-reads'], server(1), 'refused');
  expect(withOutcomes([outcome('etcd', 'slow', 'master-02', 900)], cluster).headline).toMatch(
    /master-01 is down\. Cause not found for this: etcd detail/,
  );
});

test('the way marks the slow hop and the hop of the cause, and no other', async () => {
  const report = writtenCluster()
    .set('etcd-reads', id(2), { ms: [400, 300, 500] })
    .set('etcd-process', address(2), { waitSeconds: 30 })
    .report();
  expect(states(report)).toBe('No data,No data,OK,Slow,Fault');
  const text = await renderReport(reportOf([report]), 'text');
  expect(text).toMatch(
    /^ {3}API server +OK +4 ms .*\n! {2}etcd +Slow .* master-02\n! {2}Hosts +Fault +master-02$/m,
  );
});

test('a hop that was not measured is not OK', () => {
  expect(states(writtenCluster().report())).toBe('No data,No data,OK,OK,OK');
  expect(
    states(
      writtenCluster()
        .without(/host|process|ping|sockets|apiserver/)
        .report(),
    ),
  ).toBe('No data,No data,No data,OK,No data');
});
