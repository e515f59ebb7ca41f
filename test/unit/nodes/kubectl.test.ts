import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { nodeObject, podObject } from '../../support/node-objects.ts';
import { ago, analyzed, evidenceOf, finding, klog, said } from './support.ts';

const table = `NAME   STATUS                        ROLES           AGE   VERSION
m1     Ready                         control-plane   90d   v1.30.3
w1     NotReady,SchedulingDisabled   <none>          90d   v1.30.3
`;
const swap = klog(0, '"command failed" err="running with swap on is not supported"');

test.each([
  ['as printed', table],
  ['through grep', table.split('\n')[2]!],
  ['with its spaces squeezed', table.replace(/ +/g, ' ')],
  ['with tabs and CRLF', table.replace(/ +/g, '\t').replaceAll('\n', '\r\n')],
])('a table %s cannot tell False from Unknown', async (_, text) => {
  const report = await analyzed({ a: text });
  expect(said(report)).toEqual(['node-not-ready w1 symptom']);
  expect(evidenceOf(report, 'node-not-ready')).toMatch(/^a:\d: NotReady, which is how a table/);
});

test('a new node in a table is a note: it may be starting, and may not', async () => {
  const report = await analyzed({ a: table.replaceAll('90d', '45s') });
  expect(finding(report, 'node-not-ready')).toMatchObject({
    severity: 'info',
    summary: expect.stringContaining('may be starting'),
  });
});

test('a log with no name belongs to the only node that is NotReady, and says so', async () => {
  const report = await analyzed({ a: table, 'kubelet.log': swap });
  expect(said(report)).toEqual(['node-swap-on w1 cause', 'node-not-ready w1 symptom']);
  expect(evidenceOf(report, 'node-swap-on')).toContain('kubelet.log names no node');
  const two = await analyzed({ a: `${table}w2 NotReady <none> 90d v1.30.3\n`, 'kubelet.log': swap });
  expect(said(two)).toContain('node-swap-on kubelet.log cause');
});

test("a journal's short host name is the node's full one", async () => {
  const report = await analyzed({
    a: table.replace('w1', 'w1.example.org'),
    b: `Dec 25 12:00:00 W1 kubelet[5]: ${swap}`,
  });
  expect(said(report)[0]).toBe('node-swap-on w1.example.org cause');
});

test('conditions that grep cut out of `describe` take their name from the command', async () => {
  const date = 'Fri, 25 Dec 2026 12:30:00 +0100';
  const row = `  Ready   False   ${date}   ${date}   KubeletNotReady   PLEG is not healthy: pleg was last seen active 4m ago`;
  const report = await analyzed({ a: `$ kubectl describe node w1 | grep Ready\n${row}\n` });
  expect(said(report)).toEqual(['node-pleg-stuck w1 cause', 'node-not-ready w1 symptom']);
  expect(report.nodes!.listed[0]).toMatchObject({
    since: '2026-12-25T11:30:00.000Z',
    eviction: { clock: 'unknown' },
  });
});

test.each([JSON.stringify, stringify])(
  'nodes and pods as documents give the eviction clock: %#',
  async (write) => {
    const list = (...items: object[]) => write({ apiVersion: 'v1', kind: 'List', items });
    const report = await analyzed({
      nodes: list(
        nodeObject('w1', { ready: 'Unknown', since: ago(60), taintedAt: ago(60) }),
        nodeObject('w2'),
      ),
      pods: list(podObject('web-1', 'w1', { owner: 'Deployment/web' })),
    });
    expect(report.nodes).toMatchObject({
      total: 2,
      listed: [{ eviction: { nextAt: '2026-12-25T12:04:00.000Z' } }],
    });
  },
);
