import { afterEach, describe, expect, test, vi } from 'vitest';
import { AccessError } from '../../../src/access/failure.ts';
import { emptyTopology } from '../../../src/core/topology.ts';
import { kubeletPathsProbe } from '../../../src/features/nodes/probes/kubelet-paths.ts';
import { HostReport } from '../../../src/parse/host-report.ts';
import { readHostState } from '../../../src/parse/host-state.ts';
import { ago, census, diagnosed, said, seen, status } from './support.ts';

const silent = status('w1', { ready: 'Unknown', since: ago(100) });
const host = (...lines: string[]) =>
  seen(
    'node-host',
    'w1',
    readHostState(new HostReport(['uid 0', 'process containerd', ...lines].join('\n'))),
  );

describe('a kubelet that does not run', () => {
  test.each([
    ['stopped', ['kubelet-unit inactive enabled'], true],
    ['left out at boot', ['kubelet-unit inactive disabled'], true],
    ['between two tries, for a reason not yet seen', ['kubelet-unit activating enabled'], false],
    ['run by k3s, beside an old unit', ['kubelet-unit inactive disabled', 'process k3s-agent'], false],
    ['on a host with no systemd', ['kubelet-unit  '], false],
  ])('%s', (_what, lines, named) => {
    const found = said(diagnosed([census([silent]), host(...lines)]));
    expect(found.includes('node-kubelet-stopped w1 cause')).toBe(named);
  });

  test('leads the report if it was the only worker', () => {
    const value = {
      total: 4,
      notReady: 1,
      joining: 0,
      conditionsRead: 4,
      listed: [silent],
      workers: { total: 1, ready: 0 },
    };
    const report = diagnosed([seen('nodes', 'cluster', value), host('kubelet-unit inactive enabled')]);
    expect(said(report)).toContain('node-many-not-ready prod symptom');
    expect(report.findings[0].id).toBe('node-kubelet-stopped');
  });
});

describe('the path to a kubelet', () => {
  afterEach(() => vi.restoreAllMocks());
  const fails = (reason) => () => Promise.reject(new AccessError(reason, reason));
  const rejected = JSON.stringify({
    message:
      'Get "https://192.0.2.21:10250/containerLogs/kube-system/a/a?tailLines=0": dial tcp 192.0.2.21:10250: connect: no route to host',
  });

  async function probed(get: () => Promise<unknown>, { heartbeats = true, pods = 1 } = {}) {
    let [renewals, clock] = [0, Date.now()];
    // The wait for a heartbeat is over at once.
    vi.spyOn(Date, 'now').mockImplementation(() => (clock += 20_000));
    const pod = { metadata: { name: 'a' }, spec: { nodeName: 'w1', containers: [{ name: 'a' }] } };
    const json = async (path: string) =>
      path.includes('/leases/')
        ? { spec: { renewTime: String(heartbeats ? renewals++ : 0) } }
        : { metadata: {}, items: [pod].slice(0, pods) };
    const context = {
      access: { kube: { server: 'https://api', get, json } },
      topology: emptyTopology('prod', 'live'),
      report: null,
    };
    const [{ value }] = await kubeletPathsProbe.start([])(context as never);
    return value;
  }

  const broken = async (...args: Parameters<typeof probed>) =>
    (await probed(...args)).broken.map(({ node, error }) => `${node}: ${error}`);
  const answers = async () => ({ status: 200, body: '' });
  const blindSpot = (...observations) =>
    diagnosed(observations).blindSpots.find(({ what }) => what === 'the path to kubelets');

  test.each([
    ['it works', answers, {}, undefined],
    ['it is broken', fails('timeout'), {}, undefined],
    ['the grant is missing', fails('denied'), {}, /Allow .* pods\/log/],
    ['no pod runs in kube-system', answers, { pods: 0 }, /kubectl logs/],
    ['the API server refuses the connection', fails('refused'), {}, /kubectl logs/],
  ])('is listed as not measured only if it was not: %s', async (_name, get, options, step) => {
    const paths = seen('kubelet-paths', 'cluster', await probed(get, options));
    expect(blindSpot(census([]), paths)?.step).toEqual(step && expect.stringMatching(step));
  });

  test('is not measured without a kubeconfig, and does not exist without nodes', () => {
    expect(blindSpot()?.step).toContain('kubeconfig');
    expect(blindSpot(census([], 0))).toBeUndefined();
  });

  test('is named if it drops or rejects', async () => {
    expect(await broken(fails('timeout'))).toEqual(['w1: the request hangs']);
    expect(await broken(async () => ({ status: 500, body: rejected }))).toEqual([
      'w1: dial tcp 192.0.2.21:10250: connect: no route to host',
    ]);
  });

  test('is not blamed for a node that has just died, a missing grant, or a pod that has gone', async () => {
    expect(await broken(fails('timeout'), { heartbeats: false })).toEqual([]);
    expect(await broken(fails('denied'))).toEqual([]);
    expect(await broken(async () => ({ status: 404, body: '' }))).toEqual([]);
  });
});
