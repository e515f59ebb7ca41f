import { bitRate, list, millis } from '../../text/format.ts';
import type { Facts, LinkFacts } from '../facts.ts';
import { highest, lowest } from '../measure/numbers.ts';
import { pairPhrase, pingPhrase, socketsPhrase } from '../phrases.ts';
import type { Draft, Rule, Situation } from '../rule.ts';

function membersAt(facts: Facts, name: string): Facts['members'] {
  const { address } = facts.masters.find((master) => master.name === name) ?? {};
  return facts.members.filter((member) => member.address === address);
}

/** Whether a member at either end is down, silent or without a leader. */
export function hasTroubledEnd(facts: Facts, { a, b }: LinkFacts): boolean {
  return [...membersAt(facts, a), ...membersAt(facts, b)].some(
    ({ state, hasLeader, problem }) =>
      state === 'down' || hasLeader === false || (state === 'unknown' && problem !== 'it was not asked'),
  );
}

/** Firewalls drop or ration ICMP. Then ping loses packets while the members' own traffic plainly does not. */
export function pingMisleads({ topology, window }: Situation, link: LinkFacts): boolean {
  const { ping, sockets } = link;
  if (!ping?.lost) return false;
  if (ping.lost === ping.sent)
    return topology.origin === 'live' && !hasTroubledEnd(window, link) && !sockets?.retransmits;
  return sockets?.retransmits === 0 && (sockets.segments * ping.lossPercent) / 100 >= 12;
}

/** The links that are bad in this round, or over the window and still not clean in this round. */
function badLinks(
  { round, window }: Situation,
  isBad: (link: LinkFacts) => boolean,
  isTainted: (link: LinkFacts) => boolean,
): LinkFacts[] {
  return window.links.flatMap((link, index) => {
    const latest = round.links[index] ?? link;
    return isBad(latest) ? [latest] : isBad(link) && isTainted(latest) ? [link] : [];
  });
}

interface Place {
  subject: string;
  hosts: string[];
  where: string;
  links: LinkFacts[];
}

/** Several bad paths that meet at one host point at that host. One path is named after its suffering end. */
function placesOf(facts: Facts, links: LinkFacts[]): Place[] {
  const ends = [...new Set(links.flatMap(({ a, b }) => [a, b]))];
  const hub =
    links.length > 1 ? ends.find((end) => links.every(({ a, b }) => a === end || b === end)) : undefined;
  if (hub) {
    const others = list(ends.filter((end) => end !== hub));
    return [{ subject: hub, hosts: [hub], where: `between ${hub} and its peers (${others})`, links }];
  }
  return links.map((link) => {
    const leads = (end: string): boolean => membersAt(facts, end).some(({ role }) => role === 'leader');
    const { retransmits = 0, retransmitsToB = 0 } = link.sockets ?? {};
    // Ping cannot tell the direction. Where only the sockets lose packets, they can.
    const receiver = retransmitsToB * 2 > retransmits ? link.b : link.a;
    const follower = leads(link.a) ? link.b : link.a;
    const subject = retransmits > 0 && link.ping?.lost === 0 ? receiver : follower;
    return { subject, hosts: [link.a, link.b], where: `between ${pairPhrase(link)}`, links: [link] };
  });
}

/** A finding's ID and subject identify it, so two paths that end at one host make one finding. */
function merged(places: Place[]): Place[] {
  return [...new Set(places.map(({ subject }) => subject))].map((subject) => {
    const own = places.filter((place) => place.subject === subject);
    return {
      subject,
      hosts: [...new Set(own.flatMap(({ hosts }) => hosts))],
      where: own.map(({ where }) => where).join(', and '),
      links: own.flatMap(({ links }) => links),
    };
  });
}

function linkEvidence(link: LinkFacts): string[] {
  const { ping, sockets } = link;
  return [ping && `ping: ${pingPhrase(ping)}`, sockets && socketsPhrase(sockets)].flatMap((line) =>
    line ? [`${pairPhrase(link)}: ${line}`] : [],
  );
}

export const loss: Rule = {
  area: 'control-plane',
  ids: ['peer-network-loss'],
  run(situation, earlier) {
    const { limits, window } = situation;
    const pingLoses = (link: LinkFacts): boolean =>
      Boolean(link.ping && link.ping.lost >= 3 && link.ping.lossPercent >= limits.lossPercent) &&
      !pingMisleads(situation, link);
    const retransmits = ({ sockets }: LinkFacts): boolean =>
      Boolean(
        sockets &&
        sockets.retransmits >= 4 &&
        sockets.retransmits * 100 >= sockets.segments * limits.retransmitPercent,
      );
    const lossy = badLinks(
      situation,
      (link) => pingLoses(link) || retransmits(link),
      ({ ping, sockets }) => Boolean(ping?.lost) || Boolean(sockets?.retransmits),
    );
    return merged(placesOf(window, lossy)).map(({ subject, hosts, where, links }): Draft => {
      const total = links.every(({ ping }) => ping && ping.lost === ping.sent);
      const portOnly = links.every(({ ping }) => ping?.lost === 0);
      // From outside, a host that is switched off looks the same as one that is cut off.
      const maybeOff =
        total &&
        !window.masters.find(({ name }) => name === subject)?.memory &&
        membersAt(window, subject).every(({ state }) => state !== 'up');
      // A host that is short of CPU acknowledges late, and its peers then send again what was never lost.
      const late =
        portOnly &&
        earlier.some((found) => found.id === 'master-cpu-starved' && hosts.includes(found.subject));
      const worst = highest(links.map(({ ping }) => ping?.lossPercent)) ?? 0;
      const summary = total
        ? `No packets get through ${where}${maybeOff ? `: ${subject} is off or cut off` : ''}.`
        : portOnly
          ? `etcd's peer connections lose packets ${where}, although ping does not.`
          : `Packets are lost ${where}${worst >= limits.lossPercent ? ` (${Math.round(worst)}%)` : ''}.`;
      return {
        id: 'peer-network-loss',
        subject,
        severity: total ? 'critical' : 'warning',
        role: late ? 'symptom' : maybeOff ? 'suspected' : 'cause',
        summary,
        evidence: links.flatMap(linkEvidence),
        next: portOnly
          ? `Look at what treats the peer port differently on the way to ${subject}: firewall rules, conntrack, QoS, MTU.`
          : `Check ${subject}'s link and what lies ${where}: \`ip -s link\`, the switch port, the firewall.`,
        hosts,
        suspects: ['network'],
        weight: total ? 97 : 72,
      };
    });
  },
};

export function slowestWay({ throughput }: LinkFacts): number | null {
  return lowest([throughput?.aToBBitsPerSecond, throughput?.bToABitsPerSecond]);
}

export const delay: Rule = {
  area: 'control-plane',
  ids: ['peer-network-slow'],
  run({ round, limits }) {
    const far = ({ ping }: LinkFacts): boolean => (ping?.rttMs ?? 0) >= limits.peerRttMs;
    const narrow = (link: LinkFacts): boolean =>
      (slowestWay(link) ?? Infinity) < limits.throughputMbits * 1e6;
    const hinted = ({ ping, etcdRttMs }: LinkFacts): boolean =>
      !ping?.rttMs && (etcdRttMs ?? 0) >= limits.peerRttMs;
    const slow = round.links.filter((link) => far(link) || narrow(link) || hinted(link));
    return merged(placesOf(round, slow)).map(({ subject, hosts, where, links }): Draft => {
      const common = {
        id: 'peer-network-slow',
        subject,
        hosts,
        severity: 'warning',
        suspects: ['network'],
      } satisfies Partial<Draft>;
      const next = `Trace the path ${where} with \`mtr\`, and look for a saturated or renegotiated link.`;
      const worst = (pick: (link: LinkFacts) => number | null | undefined): string =>
        millis(highest(links.map(pick)) ?? 0);
      if (links.some(far)) {
        const summary = `A round trip ${where} takes ${worst(({ ping }) => ping?.rttMs)}.`;
        return { ...common, role: 'cause', summary, evidence: links.flatMap(linkEvidence), next, weight: 71 };
      }
      if (links.some(narrow)) {
        const summary = `Throughput ${where} is only ${bitRate(lowest(links.map(slowestWay)) ?? 0)}.`;
        const evidence = [`measured with iperf3; the limit is ${bitRate(limits.throughputMbits * 1e6)}`];
        return { ...common, role: 'suspected', summary, evidence, next, weight: 30 };
      }
      return {
        ...common,
        role: 'symptom',
        summary: `etcd's own peer probe takes ${worst(({ etcdRttMs }) => etcdRttMs)} ${where}.`,
        evidence: [
          "from etcd's peer histogram, for want of ping; it also rises when a member is short of CPU",
        ],
        next: 'Give planeprobe SSH access, or ping between these masters, to tell the network from a stalled member.',
      };
    });
  },
};
