import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { ClusterReport } from '../../src/core/report.ts';
import {
  faults,
  needs,
  startHostLab,
  startLab,
  steadyWrites,
  type HostLab,
  type Lab,
  type Undo,
} from '../lab/index.ts';
import { check, despiteLoad, fullAccess, planeprobe, suspect, writeConfig } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { Served } from '../support/served.ts';

const calm = (lab: Lab) => ({ ...fullAccess(lab), thresholds: despiteLoad });
const lead = ({ findings }: ClusterReport) => findings[0];
const told = ({ headline, findings, notMeasured }: ClusterReport) =>
  JSON.stringify([
    headline,
    findings.map(({ id, subject, role }) => `${id}@${subject} ${role}`),
    notMeasured,
  ]);

describe.runIf(needs('hosts', 'kube-apiserver'))('a fault on one master', () => {
  let lab: HostLab;
  let served: Served;
  // An API server that is down drops out of the kubernetes service, and here it has no pod to be found by.
  const cluster = (thresholds: object = despiteLoad) => ({
    ...fullAccess(lab),
    kubernetes: { kubeconfig: lab.kube.kubeconfig, apiServers: lab.kube.apiservers.map(({ url }) => url) },
    hosts: lab.members.map(({ host }) => ({ address: host.address, name: host.name })),
    thresholds,
  });
  beforeAll(async () => {
    lab = await startHostLab({ apiservers: 1 });
    await steadyWrites(lab);
    served = await new Served(lab, { schedule: '*/2 * * * * *', clusters: [cluster()] }).start();
  });
  afterAll(() => lab?.stop());

  /** The report of `check` and that of `serve` must both pass, while the fault lasts. */
  async function both(undo: Undo, expected: (report: ClusterReport) => void) {
    try {
      await Promise.all([
        eventually(async () => expected((await check(lab, cluster())).report), 40_000),
        served.steadily(expected, 40_000),
      ]);
    } finally {
      await undo();
    }
  }

  const leadsWith = (finding: object) => (report: ClusterReport) =>
    expect(lead(report), told(report)).toMatchObject(finding);

  test("a healthy master's certificates and large packets are measured, and raise nothing", async () => {
    await eventually(async () => {
      const report: ClusterReport = await served.report();
      expect(
        report.certificates.filter(({ subject }) => subject === 'master-1').map(({ name }) => name),
      ).toEqual(
        expect.arrayContaining([
          'API server',
          'apiserver-etcd-client',
          'etcd peer',
          'etcd server',
          'etcd CA',
        ]),
      );
      expect(report.links.map(({ largePing }) => largePing?.segmentBytes)).toEqual([1448, 1448, 1448]);
      expect(report.members.map(({ revisionGap }) => revisionGap)).toEqual([0, 0, 0]);
      expect(report.status, told(report)).toBe('ok');
    });
  });

  test('an MTU black hole is named with its path', async () => {
    const [leader, [follower]] = [await lab.leader(), await lab.followers()];
    const hosts = [leader.host.name, follower.host.name].sort();
    await both(
      await faults.mtuBlackHole(leader.host, follower.host),
      leadsWith({
        id: 'peer-network-loss',
        hosts,
        summary: expect.stringContaining('Only large packets are lost'),
      }),
    );
    await lab.healthy();
  });

  // Before the tests that restart a member again and again, which is rightly a finding for minutes.
  test("6% of a CPU for the leader's host is CPU on that host", async () => {
    const strict = await new Served(lab, { schedule: '*/2 * * * * *', clusters: [cluster({})] }).start();
    onTestFinished(() => strict.daemon.kill('SIGTERM'));
    await lab.moveLeader(lab.member(1));
    const undo = await faults.starveCpu(lab.member(1).host, 6, 0);
    const expected = leadsWith({ id: 'master-cpu-starved', subject: 'master-1' });
    await Promise.all([
      eventually(async () => expected((await check(lab, cluster({}), [])).report)),
      eventually(async () => expected(await strict.report())),
    ]).finally(undo);
    await lab.healthy();
  });

  test('an expired peer certificate is named, and clears in the round after its renewal', async () => {
    await both(await faults.expiredMasterCertificate(lab, lab.member(2), 'etcd/peer'), (report) => {
      const summary = 'The etcd peer certificate of master-2 expired 1 day ago.';
      leadsWith({ id: 'certificate-expired', role: 'cause', summary })(report);
      expect(report.findings).toContainEqual(
        expect.objectContaining({ id: 'certificate-expiring', subject: 'master-2' }),
      );
    });
    const { findings } = await served.after(1);
    expect(
      findings.filter(({ id, cleanRounds }) => id.startsWith('certificate-') && cleanRounds === 0),
    ).toEqual([]);
  });

  test('etcd that does not start on a full disk is quoted', async () => {
    await both(
      await faults.etcdCannotStart(lab, lab.member(3)),
      leadsWith({
        id: 'component-start-failed',
        summary: expect.stringMatching(/^etcd on master-3 does not start: .*no space left on device/),
      }),
    );
  });

  test('a member that was killed is only down, whatever ended an earlier run', async () => {
    await both(await faults.killedMember(lab.member(3)), (report) => {
      const ids = report.findings.filter(({ cleanRounds }) => cleanRounds === 0).map(({ id }) => id);
      expect([ids.includes('etcd-member-down'), ids.includes('component-start-failed')]).toEqual([
        true,
        false,
      ]);
      expect(report.notMeasured.map(({ source }) => source)).not.toContain('last-log');
    });
  });

  test('a member that has diverged is named, and blocks a defrag', async () => {
    const undo = await faults.divergedMember(lab, lab.member(3));
    const plan = async () => {
      const argv = [...planeprobe, 'plan', '--config', writeConfig(lab, cluster())];
      const { stdout } = await lab.operator.exec(argv, { check: false });
      expect(stdout).toContain('etcd3 has diverged');
    };
    await both(
      () => eventually(plan, 40_000).finally(undo),
      (report) => {
        leadsWith({ id: 'etcd-members-diverged', subject: 'master-3', severity: 'critical' })(report);
        expect(suspect(report, 'database').state).toBe('implicated');
      },
    );
  });

  test("an API server's expired certificate for etcd, a flag that it does not know, and no compaction", async () => {
    const renew = await faults.expiredMasterCertificate(lab, lab.member(1), 'apiserver-etcd-client');
    await both(
      renew,
      leadsWith({
        id: 'certificate-expired',
        role: 'cause',
        summary: expect.stringContaining('apiserver-etcd-client certificate of master-1'),
      }),
    );
    await both(
      await faults.apiServerCannotStart(lab, lab.kube.apiserver(1)),
      leadsWith({
        id: 'component-start-failed',
        summary: 'The API server on master-1 does not start: "Error: unknown flag: --insecure-port".',
      }),
    );
    await faults.noCompaction(lab);
    await both(
      async () => {},
      (report) =>
        expect(report.findings, told(report)).toContainEqual(
          expect.objectContaining({
            id: 'etcd-not-compacting',
            summary: expect.stringContaining('is turned off'),
          }),
        ),
    );
  });
});

describe.runIf(needs('lab', 'kube-apiserver'))('a single member', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ members: 1, apiservers: 1 });
  });
  afterAll(() => lab?.stop());

  test('a wrong port is no dead etcd, but its death comes first', async () => {
    const { etcd } = calm(lab);
    const wrong = {
      ...calm(lab),
      etcd: { ...etcd, endpoints: [etcd.endpoints[0].replace(':2379', ':2378')] },
    };
    const [served, { report }] = await Promise.all([
      new Served(lab, { clusters: [calm(lab)] }).start(),
      check(lab, wrong),
    ]);
    expect(
      report.findings.map(({ id }) => id),
      told(report),
    ).not.toContain('etcd-member-down');

    await lab.member(1).kill();
    await eventually(async () => {
      const { report: checked, code } = await check(lab, calm(lab));
      expect(lead(checked), told(checked)).toMatchObject({
        id: 'etcd-member-down',
        subject: 'master-1',
        role: 'cause',
      });
      expect(code).toBe(2);
    }, 30_000);
    await served.soon((report) =>
      expect(report.headline).toContain("etcd's only member, on master-1, is down."),
    );
  });
});
