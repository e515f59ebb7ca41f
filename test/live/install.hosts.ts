import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { needs } from '../lab/index.ts';
import { check, fullAccess, suspect } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { startExternalEtcdLab, type ExternalEtcdLab } from './install/hosts-lab.ts';
import { layoutTests } from './install/layouts.ts';
import { playbookTests } from './install/playbook.ts';

describe.runIf(needs('hosts', 'kube-apiserver', 'ssh', 'sudo', 'iperf3', 'ansible-playbook'))(
  'on hosts',
  () => {
    let world: ExternalEtcdLab;
    beforeAll(async () => {
      world = await startExternalEtcdLab();
    });
    afterAll(() => world?.lab.stop());

    describe('with no config', () => layoutTests(() => world));

    test.for([
      ['IPv6 addresses', 'address6', 22379],
      ['host names', 'name', 23379],
    ] as const)(
      'members that go by %s are probed in full, through a jump host',
      async ([, by, port], { skip }) => {
        const { lab, bastion } = world;
        if (!bastion[by]) skip('this kernel has no IPv6');
        const { etcd, stop } = await world.secondCluster((host) => host[by]!, port);
        const ssh = { ...fullAccess(lab).ssh, jump: { host: bastion[by] } };
        await eventually(async () => {
          const { report } = await check(lab, { name: 'lab', etcd, ssh }, ['--window', '1s']);
          expect(report.members.map(({ host, state }) => [host, state])).toEqual([
            ['master-1', 'up'],
            ['master-2', 'up'],
          ]);
          expect(report.notMeasured).toEqual([]);
          // This takes both ping and the members' own sockets, matched by address.
          expect(suspect(report, 'network').because).toMatch(/packets lost.*peer/s);
        }).finally(stop);
      },
    );

    describe('after the playbook', () => playbookTests(() => world));
  },
);
