// Writes test/fixtures/analyze/faults: each member's log during each fault. Needs root.
//   npx tsx test/lab/capture-logs.ts
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import {
  etcdClient,
  faults,
  slowRequests,
  startHostLab,
  steadyWrites,
  type HostLab,
  type Undo,
} from './index.ts';

const folder = new URL('../fixtures/analyze/faults/', import.meta.url).pathname;

/** Writes and small reads through every member, while a fault stands. */
async function underLoad(lab: HostLab, fault: Promise<Undo>[], seconds: number): Promise<Undo[]> {
  const undo = await Promise.all(fault);
  const writes = await steadyWrites(lab, { perSecond: 30, maxSeconds: seconds });
  const end = Date.now() + seconds * 1000;
  const read = async (member: HostLab['members'][number]) => {
    const client = await etcdClient(lab, member);
    while (Date.now() < end) {
      await Promise.race([
        client
          .get('/registry/leases/kube-system/scheduler')
          .exec()
          .catch(() => {}),
        sleep(300),
      ]);
      await sleep(100);
    }
  };
  await Promise.all(lab.members.map(read));
  await writes.stop();
  return undo;
}

const scenarios: Record<string, (lab: HostLab) => Promise<Undo[]>> = {
  healthy: (lab) => underLoad(lab, [], 2),
  'peer-loss': async (lab) => underLoad(lab, [faults.peerPortLoss((await lab.followers())[0]!.host, 20)], 8),
  'starved-cpu': async (lab) => underLoad(lab, [faults.starveCpu((await lab.leader()).host, 10)], 8),
  'slow-disk': async (lab) =>
    underLoad(
      lab,
      (await lab.followers()).map(({ host }) => faults.slowDisk(host, 5)),
      12,
    ),
  'killed-leader': async (lab) => underLoad(lab, [faults.killedMember(await lab.leader())], 4),
  'large-ranges': (lab) => slowRequests(lab, { count: 12 }).then(() => []),
  'no-space': async (lab) => [await faults.noSpace(lab)],
};

for (const etcd of ['3.5', '3.4'] as const) {
  const logger = etcd === '3.4' ? ['--logger=capnslog'] : [];
  const lab = await startHostLab({
    etcd,
    ssh: false,
    etcdFlags: [...logger, '--quota-backend-bytes=67108864'],
  });
  try {
    let seen = lab.members.map(() => 0);
    for (const [name, scenario] of Object.entries(scenarios)) {
      const undo = await scenario(lab);
      mkdirSync(`${folder}${name}-${etcd}`, { recursive: true });
      lab.members.forEach((member, index) => {
        const log = readFileSync(member.logFile).subarray(seen[index]).toString();
        writeFileSync(
          `${folder}${name}-${etcd}/${member.host.name}.log.gz`,
          gzipSync(log.replaceAll(lab.dir, '/lab')),
        );
      });
      for (const each of undo) await each();
      await lab.healthy();
      await sleep(1000);
      seen = lab.members.map((member) => readFileSync(member.logFile).length);
    }
  } finally {
    await lab.stop();
  }
}
