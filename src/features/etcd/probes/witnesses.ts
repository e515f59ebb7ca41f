import { setTimeout as sleep } from 'node:timers/promises';
import type { Value } from '../../../core/observation.ts';
import type { Member } from '../../../core/topology.ts';

/** Three of the slowest usual heartbeats: RKE2 and k3s send one every 500 ms. */
const heartbeatsMs = 1500;
/** With no leader, members talk only to campaign: within two election time-outs, of 5 s in kubespray, RKE2 and k3s. */
const campaignMs = 10_500;
/** Each link to a running peer also carries a heartbeat every 1.7 s, which etcd counts under this sender. */
const anyLink = '0';
const linksMs = 3000;

type Role = Pick<Value<'etcd-status'>, 'role' | 'leaderId'>;

interface Listening {
  members: Member[];
  /** By ID. Late answers may still be added. */
  answered: ReadonlyMap<string, Role>;
  /** By the sender's ID. */
  receivedBytes: (witness: Member) => Promise<Record<string, number>>;
  limitMs: number;
}

/** What one member has received from another. */
interface Traffic {
  bytes: number;
  /** When that count was first seen. */
  since: number;
  grew: boolean;
  /** The same of all its links together. */
  linkBytes: number | undefined;
  linksSince: number;
}

/** A member that answered, and a peer of it that did not. */
interface Pair {
  witness: Member;
  peer: string;
  key: string;
  waitMs: number;
  traffic: Traffic | undefined;
  state: 'open' | 'heard' | 'silent' | 'unread';
}

function trafficOf(received: Record<string, number>, peer: string, before: Traffic | undefined): Traffic {
  const [bytes, linkBytes] = [received[peer] ?? 0, received[anyLink]];
  const same = bytes === before?.bytes;
  return {
    bytes,
    since: same ? before.since : Date.now(),
    grew: same ? before.grew : bytes > (before?.bytes ?? bytes),
    linkBytes,
    linksSince: same && linkBytes && linkBytes === before.linkBytes ? before.linksSince : Date.now(),
  };
}

/** A member that hears nothing on any link need not wait for a campaign. */
function isSilent({ since, linksSince }: Traffic, waitMs: number, askedAt: number): boolean {
  return askedAt - since >= waitMs || (waitMs === campaignMs && askedAt - linksSince >= linksMs);
}

/** How long a silence must last to prove something. Two followers have nothing to say to each other. */
function provingSilenceMs({ role, leaderId }: Role, peer: string): number {
  if (leaderId === null) return campaignMs;
  return role === 'leader' || leaderId === peer ? heartbeatsMs : Infinity;
}

/** Tells "it is down" from "only I cannot ask it". A frozen member stays an active peer, but its bytes stop. */
export class Witnesses {
  /** Of members with no leader, since a campaign may take longer than a round may wait. */
  #carried = new Map<string, Traffic>();

  /** The verdict on each member that did not answer, by its ID. Where none is proved, there is none. */
  async listen(listening: Listening): Promise<Map<string, Value<'etcd-heard'>>> {
    const { members, answered, receivedBytes, limitMs } = listening;
    const end = Date.now() + Math.max(limitMs, heartbeatsMs);
    const pairs = members.flatMap((witness): Pair[] => {
      const role = answered.get(witness.id);
      return members.flatMap(({ id: peer }) => {
        if (!role || answered.has(peer)) return [];
        const [key, waitMs] = [`${witness.id} ${peer}`, provingSilenceMs(role, peer)];
        const traffic = waitMs === campaignMs ? this.#carried.get(key) : undefined;
        return { witness, peer, key, waitMs, traffic, state: 'open' };
      });
    });
    const namesOf = (peer: string, state: string): string[] =>
      pairs.filter((pair) => pair.peer === peer && pair.state === state).map(({ witness }) => witness.name);

    const look = async (witness: Member): Promise<void> => {
      const askedAt = Date.now();
      const received = await receivedBytes(witness).catch(() => undefined);
      for (const pair of pairs.filter((one) => one.witness === witness)) {
        pair.state = 'unread';
        if (!received) continue;
        pair.traffic = trafficOf(received, pair.peer, pair.traffic);
        if (isSilent(pair.traffic, pair.waitMs, askedAt)) pair.state = 'silent';
        else pair.state = pair.traffic.grew ? 'heard' : 'open';
      }
    };
    const undecided = ({ peer, state, waitMs }: Pair): boolean =>
      state === 'open' && waitMs < Infinity && !answered.has(peer) && namesOf(peer, 'heard').length === 0;

    for (let looks = 1; pairs.length > 0; looks++) {
      await Promise.all([...new Set(pairs.map(({ witness }) => witness))].map(look));
      // A follower, too, hears a member that campaigns: so there are always two looks.
      if (looks > 1 && (!pairs.some(undecided) || Date.now() >= end)) break;
      await sleep(heartbeatsMs + 10);
    }
    this.#carried = new Map(
      pairs.flatMap(({ key, waitMs, traffic }) => (waitMs === campaignMs && traffic ? [[key, traffic]] : [])),
    );
    return new Map(
      members.flatMap(({ id }) => {
        const heard = namesOf(id, 'heard').length > 0;
        const by = namesOf(id, heard ? 'heard' : 'silent');
        return by.length > 0 ? [[id, { heard, by }]] : [];
      }),
    );
  }
}
