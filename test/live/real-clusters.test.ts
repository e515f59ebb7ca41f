import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { faults, needs, startLab, waitFor, type Lab } from '../lab/index.ts';
import { check, despiteLoad, etcdAccess, troubles } from '../support/cli.ts';
import { serve } from '../support/served.ts';

let lab: Lab;
afterEach(() => lab?.stop());

const using = (etcd: object = {}, cluster: object = {}) => ({
  ...etcdAccess(lab),
  etcd: { ...etcdAccess(lab).etcd, ...etcd },
  thresholds: despiteLoad,
  ...cluster,
});

describe.runIf(needs('lab', 'etcd@3.5-late'))('lost quorum with authentication on', () => {
  // The later release takes a client certificate in place of a login for its member list.
  test.each(['3.5', '3.5-late'] as const)('is certain where etcd %s lists its members', async (etcd) => {
    lab = await startLab({ etcd, auth: true });
    await faults.lostQuorum(lab);
    const { code, report } = await check(lab, using());
    expect([code, report.quorum.held, troubles(report).slice(0, 3)]).toEqual([
      2,
      false,
      ['etcd-no-quorum@lab', 'etcd-member-down@etcd2', 'etcd-member-down@etcd3'],
    ]);
    expect(report.findings.map(({ id }) => id)).not.toContain('etcd-unreachable');
  });

  test('is critical where it does not, and certain once the members are known', async () => {
    lab = await startLab({ etcd: '3.5-late', auth: true, tls: false, etcdFlags: ['--auth-token-ttl=1'] });
    const service = await serve(lab, using(), '*/4 * * * * *');
    await waitFor(async () => (await service.report()).quorum.held);
    await faults.lostQuorum(lab);
    const { code, report } = await check(lab, using());
    expect([code, report.findings.map(({ id }) => id)]).toEqual([2, ['etcd-no-quorum']]);
    expect(report.headline).toContain('may have lost quorum');
    await waitFor(async () => (await service.report()).quorum.held === false);
    await service.daemon.kill('SIGTERM');
  });
});

describe.runIf(needs('lab'))('distributions', () => {
  test('with elections after 5 s, a member that only planeprobe cannot reach is not called down', async () => {
    lab = await startLab({ members: 4, etcdFlags: ['--election-timeout=5000', '--heartbeat-interval=500'] });
    await lab.member(3).kill();
    lab.member(4).freeze();
    await waitFor(async () => (await lab.member(1).metric('etcd_server_has_leader')) === 0);
    const { address } = lab.member(2).host;
    const hosts = [{ address, etcdEndpoint: `https://${address}:2999` }];
    const { report } = await check(lab, using({}, { hosts }), []);
    expect(report.members.map(({ state }) => state)).toEqual(['up', 'unknown', 'down', 'down']);
    expect(report.quorum.held).toBe(false);
  });

  test("where all members advertise one URL, as in k0s, none is given another's reads", async () => {
    lab = await startLab();
    const { clientUrl } = lab.member(2);
    for (const member of [lab.member(1), lab.member(3)])
      await member.restart([`--advertise-client-urls=${clientUrl}`]);
    await lab.healthy();
    const { report } = await check(lab, using({ endpoints: [clientUrl] }));
    expect(report.members.map(({ endpoint, state, reads }) => [endpoint, state, reads !== null])).toEqual([
      [null, 'unknown', false],
      [clientUrl, 'up', true],
      [null, 'unknown', false],
    ]);
    expect([report.quorum.held, troubles(report)]).toEqual([true, []]);
  });
});

describe.runIf(needs('lab', 'kube-apiserver'))('a kubernetes service with no endpoints', () => {
  test("leaves the API server's pod, and its OOM kill, in the report", async () => {
    lab = await startLab({ members: 1, apiservers: 1 });
    const { address } = lab.member(1).host;
    const pods = '/api/v1/namespaces/kube-system/pods';
    const name = 'kube-apiserver';
    const pod = {
      metadata: { name: `${name}-cp-1`, labels: { component: name } },
      spec: { nodeName: 'cp-1', containers: [{ name, image: name, command: [name, '--secure-port=6443'] }] },
    };
    await waitFor(() => lab.kube.request(pods, { method: 'POST', body: JSON.stringify(pod) }));
    const terminated = { reason: 'OOMKilled', exitCode: 137, finishedAt: new Date().toISOString() };
    const status = {
      hostIP: address,
      containerStatuses: [{ name, restartCount: 3, lastState: { terminated } }],
    };
    await lab.kube.request(`${pods}/${pod.metadata.name}/status`, {
      method: 'PUT',
      body: JSON.stringify({ ...pod, status }),
    });
    // As with a load balancer, the kubeconfig names neither a master's address nor its port.
    const balancer = createServer((client) => pipeline(client, connect(6443, address), client, () => {}));
    await once(balancer.listen(0, '127.0.0.1').unref(), 'listening');
    onTestFinished(() => void balancer.close());
    const { port } = balancer.address() as AddressInfo;
    const kubeconfig = lab.kube.kubeconfigFor(lab.kube.admin, `https://127.0.0.1:${port}`);
    const { report } = await check(lab, using({}, { kubernetes: { kubeconfig } }));
    expect(report.apiServers).toMatchObject([{ subject: 'cp-1', state: 'up', restartsTotal: 3 }]);
    expect(troubles(report)).toContain('apiserver-oom-killed@cp-1');
  });
});
