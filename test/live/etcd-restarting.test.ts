import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { needs, startLab, type Lab } from '../lab/index.ts';
import { check, troubles } from '../support/cli.ts';
import { clusterOf, Served } from '../support/served.ts';

describe.runIf(needs('lab'))('restarts of etcd', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab();
  });
  afterAll(() => lab?.stop());

  test('one of each member in turn is no warning, and a loop is named with its host', async () => {
    const hosts = lab.members.map(({ host }) => ({ address: host.address, name: host.name }));
    const cluster = clusterOf(lab, { hosts });
    // The elections of a rolling restart are not what this test is about.
    cluster.thresholds = { ...cluster.thresholds, elections: 100 };
    for (const member of lab.members) await member.restart();
    await lab.healthy();
    expect(troubles((await check(lab, cluster)).report)).toEqual([]);

    const served = await new Served(lab, { clusters: [cluster] }).start();
    const [victim] = await lab.followers();
    for (let turn = 0; turn < 4; turn++) {
      // Starts within two seconds of each other read as one, since the clock may have been adjusted.
      await sleep(2500);
      await victim.kill('SIGKILL');
      await victim.restart();
      await lab.healthy();
      await served.soon((report) =>
        expect(report.members.map(({ state }) => state)).toEqual(['up', 'up', 'up']),
      );
    }
    const named = { id: 'etcd-restarting', subject: victim.host.name, role: 'cause' };
    expect((await check(lab, cluster)).report.findings[0]).toMatchObject(named);
    await served.soon((report) => expect(report.findings[0]).toMatchObject(named));
  });
});
