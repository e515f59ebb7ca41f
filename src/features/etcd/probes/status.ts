import { setTimeout as sleep } from 'node:timers/promises';
import { AccessError } from '../../../access/failure.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import type { Member } from '../../../core/topology.ts';
import { etcdScraper } from './scraper.ts';
import type { EtcdScraper } from './scraper.ts';
import { measured, observe } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';

/** Longer than an election time-out, within which even a leaderless member says something to its peers. */
const listenMs = 1500;

interface Witness {
  member: Member;
  hears: (id: string) => boolean;
}

async function statusOf({ access }: ProbeContext, { id, endpoint }: Member): Promise<Value<'etcd-status'>> {
  if (endpoint === null) throw new AccessError('absent', 'there is no endpoint for it');
  const { memberId, ...status } = await access.etcd.status(endpoint);
  if (memberId !== id)
    throw new AccessError('invalid', `${endpoint} is answered by another member, ${memberId}`);
  return status;
}

/** Tells "it is down" from "only I cannot ask it". A frozen member stays an active peer, but its bytes stop. */
async function listen(context: ProbeContext, scrape: EtcdScraper, witnesses: Member[]): Promise<Witness[]> {
  const received = (member: Member): Promise<Record<string, number> | undefined> =>
    scrape(context, member).then(
      (page) => page.receivedBytes,
      () => undefined,
    );
  const before = await Promise.all(witnesses.map(received));
  await sleep(listenMs);
  const after = await Promise.all(witnesses.map(received));
  return witnesses.flatMap((member, index) => {
    const [from, to] = [before[index], after[index]];
    return from && to ? [{ member, hears: (id: string) => (to[id] ?? 0) > (from[id] ?? 0) }] : [];
  });
}

export const etcdStatus: Probe = {
  name: 'etcd-status',
  cadence: 'counters',
  applies: () => true,
  start() {
    const scrape = etcdScraper();
    return async (context) => {
      const { members } = context.topology;
      const answered = new Map<string, Value<'etcd-status'>>();
      const asked = Promise.all(
        members.map((member) =>
          observe('etcd-status', { subject: member.id }, async () => {
            const status = await statusOf(context, member);
            answered.set(member.id, status);
            return status;
          }),
        ),
      );
      await Promise.race([asked, sleep(context.config.timeout / 3)]);
      const witnesses = members.filter(({ id }) => answered.has(id));
      if (witnesses.length === 0 || witnesses.length === members.length) return asked;

      const [statuses, able] = await Promise.all([asked, listen(context, scrape, witnesses)]);
      const verdicts = members
        .filter(({ id }) => !answered.has(id))
        .flatMap(({ id }): Observation[] => {
          const hearing = able.filter(({ hears }) => hears(id));
          // Two followers have nothing to say to each other, so their silence proves nothing.
          const expecting = able.filter(({ member }) => {
            const { role, leaderId } = answered.get(member.id) ?? {};
            return role === 'leader' || leaderId === null || leaderId === id;
          });
          const by = (hearing.length > 0 ? hearing : expecting).map(({ member }) => member.name);
          return by.length > 0
            ? [measured('etcd-heard', { subject: id }, { heard: hearing.length > 0, by })]
            : [];
        });
      return [...statuses, ...verdicts];
    };
  },
};
