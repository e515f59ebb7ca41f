import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseBundle } from '../../../src/sources/bundle.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import type { ClusterReport } from '../../../src/core/report.ts';
import { analyzed } from './support.ts';

// What real kubelets and containerd gave: `npx tsx test/bench/node-faults.ts SEED --capture test/fixtures/nodes`.
const folder = 'test/fixtures/nodes';
const read = (name: string) => gunzipSync(readFileSync(`${folder}/${name}.gz`)).toString();
const replay = (name: string) => diagnose(parseBundle(JSON.parse(read(`${name}.json`)), name));
const waves = readdirSync(folder).flatMap((name) => /^(wave-\d+)\.expected/.exec(name)?.[1] ?? []);
const victims = (wave: string) => Object.entries<string | null>(JSON.parse(read(`${wave}.expected`)));
const clock = Date.parse(replay('partition').observedAt);

const causes = ({ findings }: ClusterReport) =>
  findings.filter(
    ({ area, id, severity }) => area === 'nodes' && id !== 'node-not-ready' && severity !== 'info',
  );
const logsOf = (fault: string) => ({
  'kubelet.log': read(`${fault}.kubelet.log`),
  'containerd.log': read(`${fault}.containerd.log`),
});

test.each(waves)('%s: each injected cause is on its node, and nothing else', (wave) => {
  const expected = victims(wave).flatMap(([node, cause]) => (cause ? `${node} ${cause}` : []));
  expect(
    causes(replay(wave))
      .map(({ subject, id }) => `${subject} ${id}`)
      .sort(),
  ).toEqual(expected.sort());
});

test('a node that is starting is no finding', () => {
  const { nodes, findings } = replay('starting');
  expect([nodes!.starting, findings.filter(({ area }) => area === 'nodes')]).toEqual([1, []]);
});

test('a partition has its cause and its clock', () => {
  const report = replay('partition');
  const { taintedAt, nextAt } = report.nodes!.listed[0]!.eviction!;
  expect(causes(report)[0]).toMatchObject({ id: 'node-network-lost', role: 'cause' });
  expect(Date.parse(nextAt!) - Date.parse(taintedAt!)).toBe(30_000);
});

test.each([
  ['swap', 'node-swap-on'],
  ['other-certificate', 'node-certificate-mismatch'],
  ['foreign-certificate', 'node-certificate-mismatch'],
  ['expired-certificate', 'node-certificate-expired'],
  ['no-cni', 'node-cni-missing'],
  ['inotify', 'node-inotify-exhausted'],
  ['broken-config', 'node-runtime-config-invalid'],
  ['cri-disabled', 'node-cri-unavailable'],
  ['disk-pressure', 'node-disk-pressure'],
  ['cut-off-from-masters', 'node-api-unreachable'],
  ['stopped-kubelet', ''],
  ['started', ''],
])('the logs of %s give %j', async (fault, cause) => {
  expect(
    causes(await analyzed(logsOf(fault), clock))
      .map(({ id }) => id)
      .join(),
  ).toBe(cause);
});

test.each(['describe', 'get-owide', 'get-oyaml', 'get-ojson'])(
  'kubectl %s shows the nodes that the probe saw lost',
  async (form) => {
    const lost = ({ findings }: ClusterReport) =>
      findings
        .filter(({ id }) => id === 'node-not-ready')
        .map(({ subject }) => subject)
        .sort();
    const live = lost(replay('wave-1'));
    expect(live).not.toEqual([]);
    expect(lost(await analyzed({ a: read(`wave-1.${form}`) }, clock))).toEqual(live);
  },
);

test.each(['wave-1.describe', 'wave-1.get-owide', 'wave-1.get-oyaml'])(
  '%s, cut at any byte, invents no lost node',
  async (name) => {
    const text = read(name);
    const whole = (await analyzed({ a: text }, clock)).nodes!.listed.map((node) => node.name);
    await fc.assert(
      fc.asyncProperty(fc.nat(text.length), async (length) => {
        const { nodes } = await analyzed({ a: text.slice(0, length) }, clock);
        expect(whole).toEqual(expect.arrayContaining(nodes?.listed.map((node) => node.name) ?? []));
      }),
      { seed: 6, numRuns: 60 },
    );
  },
);
