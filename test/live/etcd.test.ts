import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  createAuthority,
  daysFromNow,
  faults,
  fragment,
  needs,
  slowRequests,
  startLab,
  waitFor,
  type Lab,
} from '../lab/index.ts';
import { check, cli, etcdAccess, fullAccess, suspect, troubles } from '../support/cli.ts';
import { serve } from '../support/served.ts';

describe.runIf(needs('lab', 'etcd@3.4', 'sshd')).each(['3.5', '3.4'] as const)('etcd %s', (etcd) => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ etcd, ssh: true });
  });
  afterAll(() => lab?.stop());

  const using = (change: object) => ({ ...etcdAccess(lab), etcd: { ...etcdAccess(lab).etcd, ...change } });

  test('a healthy cluster is ok, found from one endpoint', async () => {
    const { code, stdout } = await cli([
      'check',
      ...lab.flags([lab.member(2)]),
      '--window',
      '2s',
      '-o',
      'json',
    ]);
    const [report] = JSON.parse(stdout).clusters;
    expect([code, report.status, report.findings]).toEqual([0, 'ok', []]);
    expect(report.members).toMatchObject(
      lab.members.map(({ name, clientUrl }) => ({
        name,
        endpoint: clientUrl,
        state: 'up',
        quotaBytes: 2 ** 31,
      })),
    );
  });

  test('check, serve and plan change nothing', async () => {
    const revision = async () => (await lab.status(lab.member(1))).revision;
    const before = await revision();
    await check(lab);
    const service = await serve(lab, fullAccess(lab));
    await service.nextReport();
    await service.daemon.kill('SIGTERM');
    expect(
      (await cli(['plan', '--all', '--move-leader', '--data-dir', service.dataDir, ...lab.flags()])).stdout,
    ).toContain('defrag');
    const scrapes = await Promise.all(lab.members.map((member) => member.metrics()));
    const called = scrapes
      .join('\n')
      .matchAll(/^grpc_server_started_total\{grpc_method="(\w+)".* [1-9][\d.e+]*$/gm);
    expect(new Set([...called].map(([, method]) => method))).toEqual(
      new Set(['MemberList', 'Range', 'Status']),
    );
    expect(await revision()).toBe(before);
  });

  test("sizes, IDs and the leader equal etcdctl's, and fragmentation is only info", async () => {
    await fragment(lab);
    await waitFor(async () => {
      const { report } = await check(lab, etcdAccess(lab), ['--window', '1s']);
      const statuses = await Promise.all(lab.members.map((member) => lab.status(member)));
      expect(
        report.members.map(({ id, role, dbSizeBytes, dbSizeInUseBytes }) => [
          id,
          role === 'leader',
          dbSizeBytes,
          dbSizeInUseBytes,
        ]),
      ).toEqual(
        statuses.map(({ id, leaderId, dbSize, dbSizeInUse }) => [id, id === leaderId, dbSize, dbSizeInUse]),
      );
      expect([report.status, report.findings.map(({ id }) => id)]).toEqual([
        'ok',
        Array(3).fill('etcd-fragmented'),
      ]);
      return true;
    });
  });

  test("the slow-request count equals the warnings in etcd's log", async () => {
    const member = lab.member(3);
    // No warning may leave the window while the test looks, nor fall before its first samples.
    const service = await serve(lab, { ...fullAccess(lab), thresholds: { windowSeconds: 180 } });
    const counted = (report) => [report.members[2].slowRequests, report.members[2].slowRequestsTotal];
    const before = await waitFor(async () => {
      const report = await service.report();
      const [inWindow, total] = counted(report);
      return inWindow !== null && report.slowRequests.by && { total, earlier: total - inWindow };
    });
    await slowRequests(lab, { member, count: 7, kind: 'range' });
    await waitFor(async () => {
      const report = await service.report();
      const logged = member.slowRequestLines();
      const lines = logged.length;
      expect(lines - before.total).toBeGreaterThanOrEqual(7);
      expect(counted(report)).toEqual([lines - before.earlier, lines]);
      // On a busy machine, planeprobe's own small reads are among the slow ones.
      const lists = logged.slice(before.total).filter((line) => /range_end.*response_count:[1-9]/.test(line));
      const { verb, count } = report.slowRequests.groups[0];
      expect([verb, count]).toEqual(['LIST', lists.length]);
      return true;
    });
    await service.daemon.kill('SIGTERM');
  });

  test('a wrong CA, a stranger and an expired certificate are unknown and named, not lost quorum', async () => {
    const stranger = createAuthority(join(lab.dir, 'stranger'), 'stranger');
    const foreign = stranger.issue({ commonName: 'planeprobe' });
    const expired = lab.ca.issue({
      commonName: 'planeprobe',
      notBefore: daysFromNow(-9),
      notAfter: daysFromNow(-1),
    });
    for (const [change, words] of [
      [{ cacert: foreign.ca }, 'wrong CA'],
      [{ cert: foreign.cert, key: foreign.key }, 'refused the client certificate'],
      [{ cert: undefined, key: undefined }, 'refused the client certificate'],
      [{ cert: expired.cert, key: expired.key }, 'client certificate expired'],
      [{ endpoints: [lab.endpoints[0].replace('https', 'http')] }, 'use https://'],
    ] as const) {
      const { code, report } = await check(lab, using(change));
      expect([code, report.status, report.quorum.held, troubles(report)]).toEqual([3, 'unknown', null, []]);
      expect(report.headline).toContain(words);
    }
  });

  test('a frozen member is down because its peers do not hear it, and the rest are still measured', async () => {
    const [victim] = await lab.followers();
    const undo = await faults.frozenMember(victim);
    const { code, report } = await check(lab, etcdAccess(lab)).finally(undo);
    expect([code, troubles(report)[0]]).toEqual([2, `etcd-member-down@${victim.name}`]);
    expect(report.members.find(({ id }) => id === victim.id)).toMatchObject({
      state: 'down',
      dbSizeBytes: null,
      problem: expect.stringContaining('cannot hear it'),
    });
    expect(report.quorum).toMatchObject({ held: true, mayFail: 0 });
  });

  test('a member that only planeprobe cannot reach is unknown', async () => {
    const { address } = lab.member(2).host;
    const { report } = await check(lab, {
      ...etcdAccess(lab),
      hosts: [{ address, etcdEndpoint: `https://${address}:2999` }],
    });
    expect([report.members[1].state, troubles(report)]).toEqual(['unknown', ['etcd-unreachable@etcd2']]);
  });

  test('a saved bundle holds no credential, and analyze replays it', async () => {
    const file = join(lab.dir, 'bundle.json');
    const { report } = await check(lab, fullAccess(lab), ['--window', '1s', '--save', file]);
    const [replayed] = JSON.parse((await cli(['analyze', file, '-o', 'json'])).stdout).clusters;
    expect(replayed).toMatchObject(report);
    expect(readFileSync(file, 'utf8')).not.toMatch(/BEGIN|\.key/);
    expect(suspect(replayed, 'memory').state).not.toBe('not-measured');
  });
});

describe.runIf(needs('lab'))('etcd with a user and password', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ auth: true, tls: false, etcdFlags: ['--auth-token-ttl=2'] });
  });
  afterAll(() => lab?.stop());

  test('a user with no role is enough', async () => {
    await lab.etcdctl(['user', 'add', 'probe:s3cret-word']);
    const { code, stdout } = await cli(['check', '--window', '1s', '-o', 'json'], {
      env: { ETCDCTL_ENDPOINTS: lab.endpoints[0], ETCDCTL_USER: 'probe', ETCDCTL_PASSWORD: 's3cret-word' },
    });
    expect([code, JSON.parse(stdout).clusters[0].quorum.held]).toEqual([0, true]);
    expect(stdout).not.toContain('s3cret-word');
  });

  test('a refused login is named', async () => {
    const { code, stdout, stderr } = await cli([
      'check',
      '--endpoints',
      lab.endpoints[0],
      '--user',
      'root:wrong-word',
      '-o',
      'json',
    ]);
    expect([code, JSON.parse(stdout).clusters[0].headline]).toEqual([
      3,
      expect.stringContaining('refused the user name or password'),
    ]);
    expect(stdout + stderr).not.toContain('wrong-word');
  });

  test('a login that expires between rounds is renewed', async () => {
    const service = await serve(lab, etcdAccess(lab), '*/6 * * * * *');
    await service.nextReport();
    expect(await service.nextReport()).toMatchObject({
      status: 'ok',
      notMeasured: [],
      quorum: { held: true },
    });
  });
});
