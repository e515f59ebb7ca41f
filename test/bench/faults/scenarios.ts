import { setTimeout as sleep } from 'node:timers/promises';
import type { SuspectId } from '../../../src/core/rule.ts';
import { faults, fragment, type NodeLab } from '../../lab/index.ts';
import { installCrds, put, remove } from '../../live/provisioning/cluster-api-lab.ts';
import { capi } from '../../unit/provisioning/objects.ts';
import type { Dice } from './dice.ts';
import type { Cause, Injected, Place, Scenario } from './scenario.ts';

const on = (id: string, host: { address: string }, suspect?: SuspectId): Cause => ({
  ids: [id],
  hosts: [host.address],
  suspect,
});
const disk: Place[] = ['etcd/disk', 'host/disk'];
const network: Place[] = ['network/network'];
const nothing = async () => ({ what: '', causes: [] });

async function slowDisk(host: NodeLab['members'][number]['host'], dice: Dice): Promise<Injected> {
  const iops = dice.between(5, 15);
  return {
    what: `${host.name}, ${iops} IOPS`,
    causes: [on('etcd-slow-disk', host, 'disk')],
    undo: await faults.slowDisk(host, iops),
  };
}

async function pathLoss(lab: NodeLab, dice: Dice): Promise<Injected> {
  const from = dice.pick(lab.members).host;
  const to = dice.pick(lab.members.filter(({ host }) => host !== from)).host;
  const percent = dice.between(3, 25);
  return {
    what: `${from.name} to ${to.name}, ${percent}%`,
    causes: [{ ids: ['peer-network-loss'], hosts: [from.address, to.address], suspect: 'network' }],
    undo: await faults.pathLoss(from, to, percent),
  };
}

function memberDown(fault: typeof faults.frozenMember): Scenario['inject'] {
  return async (lab, dice) => {
    const member = dice.pick(lab.members);
    return {
      what: member.host.name,
      causes: [on('etcd-member-down', member.host)],
      undo: await fault(member),
    };
  };
}

function expiredCertificate(name: 'etcd/peer' | 'apiserver-etcd-client'): Scenario['inject'] {
  return async (lab, dice) => {
    const member = dice.pick(lab.members);
    const undo = await faults.expiredMasterCertificate(lab, member, name);
    return { what: member.host.name, causes: [on('certificate-expired', member.host)], undo };
  };
}

export const hostScenarios: Scenario[] = [
  { name: 'healthy', kind: 'none', idle: true, inject: nothing },
  { name: 'steady-load', kind: 'none', inject: nothing },
  { name: 'fragmented', kind: 'none', prepare: (lab) => fragment(lab), inject: nothing },
  {
    name: 'recovered',
    kind: 'none',
    async inject(lab, dice) {
      const { what, undo } = await slowDisk(dice.pick(lab.members).host, dice);
      await sleep(20_000);
      await undo!();
      await sleep(120_000);
      return { what: `${what}, two minutes ago`, causes: [] };
    },
  },
  {
    name: 'old-restarts',
    kind: 'none',
    kubelets: true,
    // The hour after which a restart is history, scaled down to the time that the lab takes to recover.
    thresholds: { restartRecentMinutes: 0.25 },
    async prepare(lab) {
      await Promise.all(
        lab.kube.apiservers.slice(1).map((server) => faults.crashedApiServer(lab as NodeLab, server)),
      );
      await sleep(15_000);
    },
    inject: nothing,
  },
  { name: 'path-loss', places: network, kind: 'statistical', inject: pathLoss },
  {
    name: 'peer-port-loss',
    places: network,
    kind: 'statistical',
    async inject(lab, dice) {
      const [{ host }, percent] = [dice.pick(lab.members), dice.between(8, 25)];
      return {
        what: `${host.name}, ${percent}%`,
        causes: [on('peer-network-loss', host, 'network')],
        undo: await faults.peerPortLoss(host, percent),
      };
    },
  },
  {
    name: 'delay',
    places: network,
    kind: 'statistical',
    async inject(lab, dice) {
      const [{ host }, ms] = [dice.pick(lab.members), dice.between(60, 200)];
      return {
        what: `${host.name}, ${ms} ms`,
        causes: [on('peer-network-slow', host, 'network')],
        undo: await faults.delay(lab, host, ms),
      };
    },
  },
  {
    name: 'partition',
    places: ['network/network', 'etcd/network'],
    kind: 'outage',
    async inject(lab, dice) {
      const { host } = dice.pick(lab.members);
      const cause: Cause = {
        ids: ['peer-network-loss', 'etcd-member-isolated'],
        hosts: [host.address],
        suspect: 'network',
      };
      return { what: host.name, causes: [cause], undo: await faults.partition(lab, host, 'peers') };
    },
  },
  {
    name: 'slow-disk-follower',
    places: disk,
    kind: 'statistical',
    inject: async (lab, dice) => slowDisk(dice.pick(await lab.followers()).host, dice),
  },
  {
    name: 'slow-disk-leader',
    places: disk,
    kind: 'statistical',
    inject: async (lab, dice) => slowDisk((await lab.leader()).host, dice),
  },
  {
    name: 'cpu-starvation',
    places: ['host/cpu'],
    kind: 'statistical',
    async inject(lab, dice) {
      const [{ host }, percent] = [dice.pick(lab.members), dice.between(20, 40)];
      return {
        what: `${host.name}, ${percent}% of a core`,
        causes: [on('master-cpu-starved', host, 'cpu')],
        undo: await faults.starveCpu(host, percent),
      };
    },
  },
  {
    name: 'large-lists',
    places: ['client/load', 'etcd/load'],
    kind: 'statistical',
    alsoTrue: ['client-overload'],
    async inject(lab, dice) {
      const [server, clients] = [dice.pick(lab.kube.apiservers), dice.between(2, 4)];
      const undo = await faults.largeLists(lab, server, { clients });
      return {
        what: `${server.host.name}, ${clients} clients of 60 MB`,
        causes: [
          {
            ids: ['client-overload', 'etcd-large-requests'],
            hosts: [server.host.address],
            subject: 'kubernetes-admin',
            suspect: 'requests',
          },
        ],
        undo,
      };
    },
  },
  {
    name: 'apiserver-oom',
    places: ['apiserver/memory'],
    kind: 'outage',
    kubelets: true,
    alsoTrue: ['client-overload', 'etcd-large-requests', 'apiserver-down'],
    async inject(lab, dice) {
      // One that was killed in the run before would still be named.
      const statuses = await Promise.all(lab.kube.apiservers.map(({ host }) => lab.containerStatus(host)));
      const server = dice.pick(lab.kube.apiservers.filter((_, index) => statuses[index]?.restartCount === 0));
      await faults.oomKilledApiServer(lab, server);
      return { what: server.host.name, causes: [on('apiserver-oom-killed', server.host, 'memory')] };
    },
  },
  {
    name: 'frozen-member',
    places: ['etcd/process'],
    kind: 'outage',
    inject: memberDown(faults.frozenMember),
  },
  {
    name: 'killed-member',
    places: ['etcd/process'],
    kind: 'outage',
    inject: memberDown(faults.killedMember),
  },
  {
    name: 'lost-quorum',
    places: ['etcd/process'],
    kind: 'outage',
    alsoTrue: ['etcd-member-down'],
    async inject(lab, dice) {
      const survivor = dice.pick(lab.members);
      return {
        what: `all but ${survivor.host.name}`,
        causes: [
          {
            ids: ['etcd-no-quorum'],
            hosts: [],
            among: lab.members.flatMap((it) => (it === survivor ? [] : it.host.address)),
          },
        ],
        undo: await faults.lostQuorum(lab, survivor),
      };
    },
  },
  {
    name: 'nospace',
    places: ['etcd/data', 'etcd/disk'],
    kind: 'outage',
    inject: async (lab) => ({
      what: '',
      causes: [{ ids: ['etcd-alarm'], hosts: [], suspect: 'database' }],
      undo: await faults.noSpace(lab),
    }),
  },
  {
    name: 'defrag',
    places: ['etcd/data', 'etcd/disk', 'etcd/process'],
    kind: 'outage',
    async inject(lab, dice) {
      const member = dice.pick(lab.members);
      const undo = await faults.defragInProgress(lab, member);
      return {
        what: member.host.name,
        causes: [on('etcd-member-defragmenting', member.host, 'database')],
        undo,
      };
    },
  },
  {
    name: 'only-member-dead',
    places: ['etcd/process'],
    kind: 'outage',
    masters: 1,
    inject: async (lab) => ({
      what: '',
      causes: [{ ids: ['etcd-member-down', 'etcd-no-quorum'], hosts: [] }],
      undo: await faults.killedMember(lab.member(1)),
    }),
  },
  {
    name: 'diverged',
    places: ['etcd/data'],
    kind: 'outage',
    alsoTrue: ['etcd-member-down'],
    async inject(lab, dice) {
      const [member, writes] = [dice.pick(lab.members), dice.between(2, 20)];
      return {
        what: `${member.host.name}, ${writes} writes or more`,
        causes: [on('etcd-members-diverged', member.host, 'database')],
        undo: await faults.divergedMember(lab, member, writes),
      };
    },
  },
  {
    name: 'no-compaction',
    places: ['etcd/data', 'apiserver/config'],
    kind: 'statistical',
    // The API servers' restart is not the fault.
    thresholds: { restartRecentMinutes: 0.01 },
    inject: async (lab) => ({
      what: '',
      causes: [{ ids: ['etcd-not-compacting'], hosts: [], suspect: 'database', early: true }],
      undo: await faults.noCompaction(lab),
    }),
  },
  {
    name: 'peer-certificate',
    places: ['etcd/certificate', 'host/certificate'],
    kind: 'statistical',
    alsoTrue: ['etcd-member-down', 'etcd-member-isolated', 'datastore-unavailable'],
    inject: expiredCertificate('etcd/peer'),
  },
  {
    name: 'etcd-client-certificate',
    places: ['apiserver/certificate', 'host/certificate'],
    kind: 'statistical',
    alsoTrue: ['apiserver-down'],
    inject: expiredCertificate('apiserver-etcd-client'),
  },
  {
    name: 'etcd-full-disk',
    places: disk,
    kind: 'statistical',
    alsoTrue: ['etcd-member-down', 'master-disk-full', 'datastore-unavailable'],
    async inject(lab, dice) {
      const member = dice.pick(lab.members);
      const undo = await faults.etcdCannotStart(lab, member);
      return { what: member.host.name, causes: [on('component-start-failed', member.host)], undo };
    },
  },
  {
    name: 'apiserver-bad-flag',
    places: ['apiserver/config', 'apiserver/process'],
    kind: 'statistical',
    alsoTrue: ['apiserver-down'],
    async inject(lab, dice) {
      const server = dice.pick(lab.kube.apiservers);
      const undo = await faults.apiServerCannotStart(lab, server);
      return { what: server.host.name, causes: [on('component-start-failed', server.host)], undo };
    },
  },
  {
    name: 'cpu-quota-leader',
    places: ['host/cpu'],
    kind: 'statistical',
    async inject(lab) {
      const { host } = await lab.leader();
      const undo = await faults.starveCpu(host, 6, 0);
      return { what: `${host.name}, 6% of a core`, causes: [on('master-cpu-starved', host, 'cpu')], undo };
    },
  },
  {
    name: 'mtu-black-hole',
    places: network,
    kind: 'statistical',
    async inject(lab, dice) {
      const [a, b] = [(await lab.leader()).host, dice.pick(await lab.followers()).host];
      const mtu = dice.between(1280, 1450);
      return {
        what: `${a.name} and ${b.name}, over ${mtu} bytes`,
        // It does no harm until a large write crosses it.
        causes: [
          { ids: ['peer-network-loss'], hosts: [a.address, b.address], suspect: 'network', early: true },
        ],
        undo: await faults.mtuBlackHole(a, b, mtu),
      };
    },
  },
  {
    name: 'slow-disk-and-loss',
    places: [...disk, ...network],
    kind: 'statistical',
    async inject(lab, dice) {
      const both = [await slowDisk(dice.pick(lab.members).host, dice), await pathLoss(lab, dice)];
      return {
        what: both.map(({ what }) => what).join('; '),
        causes: both.map(({ causes: [cause] }, index) => ({
          ...cause,
          locations: [{ hosts: cause.hosts, places: [disk, network][index] }],
        })),
        undo: async () => void (await Promise.all(both.map(({ undo }) => undo!()))),
      };
    },
  },
];

/** Listed apart, since only the text of /proc/meminfo is changed, and no Cluster API controller runs. */
export const staged: Scenario[] = [
  {
    name: 'rollout-blocked',
    places: ['provisioner/process', 'provisioner/config', 'provisioner/queue'],
    kind: 'statistical',
    masters: 1,
    // The API server stamps the Machines with the present.
    thresholds: { capiStallMinutes: 0.01 },
    prepare: (lab) => installCrds(lab, 'v1beta2'),
    async inject(lab) {
      const { cluster, rollout } = capi('v1beta2', Date.now());
      const objects = [cluster(), ...rollout(30)];
      await put(lab, ...objects);
      return {
        what: '',
        causes: [{ ids: ['capi-machine-stalled'], hosts: [] }],
        undo: () => remove(lab, ...objects),
      };
    },
  },
  {
    name: 'tight-memory',
    places: ['host/memory'],
    kind: 'statistical',
    async inject(lab, dice) {
      const [{ host }, availableMiB] = [dice.pick(lab.members), dice.between(100, 700)];
      const undo = await faults.stageMemory(host, { totalMiB: 7680, availableMiB });
      return {
        what: `${host.name}, ${availableMiB} MiB left`,
        causes: [on('master-memory-low', host, 'memory')],
        undo,
      };
    },
  },
];
