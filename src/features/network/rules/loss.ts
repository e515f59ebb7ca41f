import type { LinkFacts } from '../../../core/facts.ts';
import { list } from '../../../core/format.ts';
import { highest } from '../../../core/numbers.ts';
import type { Detection, Measurements, Rule, Situation } from '../../../core/rule.ts';
import { blackHoles, losesLargePings } from './large-packets.ts';
import { hasTroubledEnd, isBlocked, linkEvidence, membersAt, placesOf, type Place } from './paths.ts';

function losesEveryPing({ ping }: LinkFacts): boolean {
  return ping !== null && ping.lost === ping.sent;
}

/** Firewalls drop or ration ICMP. Then ping loses packets while the members' own traffic plainly does not. */
export function pingMisleads({ partial, window, evidence }: Measurements, link: LinkFacts): boolean {
  const { ping, sockets, a, b } = link;
  if (!ping?.lost) return false;
  if (ping.lost < ping.sent) {
    const expected = ((sockets?.segments ?? 0) * ping.lossPercent) / 100;
    return expected >= 12 && (sockets?.retransmits ?? 0) < expected / 20;
  }
  // A host that refuses a connection is there, and so is the path to it.
  const refusing = [...membersAt(window, a), ...membersAt(window, b)].some(
    ({ id }) => evidence.latest('etcd-status', id)?.missing?.reason === 'refused',
  );
  const filtered = window.links.some((other) => losesEveryPing(other) && !hasTroubledEnd(window, other));
  return !partial && (refusing || filtered || !hasTroubledEnd(window, link));
}

function lossAt({ window, limits }: Situation, { subject, hosts, where, links }: Place): Detection {
  const worst = highest(links.map(({ ping }) => ping?.lossPercent)) ?? 0;
  const share = worst >= limits.lossPercent ? ` (${Math.round(worst)}%)` : '';
  const isCut = links.every((link) => isBlocked(window, link));
  const partLoss: Detection = {
    id: 'peer-network-loss',
    subject,
    hosts,
    severity: 'warning',
    proof: 'confirmed',
    summary: `Packets are lost ${where}${share}.`,
    evidence: links.flatMap(linkEvidence),
    next: `Check ${subject}'s link and what lies ${where}: \`ip -s link\`, the switch port, the firewall.`,
    standsAlone: true,
    size: worst,
    accountsFor: ({ id }) => id !== 'etcd-no-quorum' || isCut,
  };
  if (isCut && links.every((link) => !losesEveryPing(link))) {
    return {
      ...partLoss,
      severity: 'critical',
      summary: `Nothing gets through to etcd's peer port ${where}, although the members run.`,
      next: `Look at the firewall rules for the peer port on ${list(hosts)}, and at what lies between the masters.`,
    };
  }
  if (links.every(({ ping }) => ping?.lost === 0)) {
    return {
      ...partLoss,
      // A host that is short of CPU acknowledges late, and its peers send again. It does not lose pings.
      standsAlone: false,
      proof: window.masters.some(({ name, stalled }) => stalled && hosts.includes(name))
        ? 'indirect'
        : 'confirmed',
      summary: `etcd's peer connections lose packets ${where}, although ping does not.`,
      next: `Look at what treats the peer port differently on the way to ${subject}: firewall rules, conntrack, QoS, MTU.`,
    };
  }
  if (!links.every(losesEveryPing)) return partLoss;
  // From outside, a host that is switched off looks the same as one that is cut off.
  const answers =
    window.masters.some(({ name, memory }) => name === subject && memory) ||
    membersAt(window, subject).some(({ state }) => state === 'up');
  if (answers) return { ...partLoss, severity: 'critical', summary: `No packets get through ${where}.` };
  const summary = `No packets get through ${where}: ${subject} is off or cut off.`;
  return { ...partLoss, severity: 'critical', proof: 'unconfirmed', summary };
}

function isEveryPathBlocked({ window }: Situation): boolean {
  return window.links.length > 1 && window.links.every((link) => isBlocked(window, link));
}

function everywhere({ window: { links }, topology }: Situation): Place {
  const hosts = [...new Set(links.flatMap(({ a, b }) => [a, b]))];
  return { subject: topology.cluster, hosts, where: 'between any two masters', links };
}

export const loss: Rule = (situation) => {
  const { limits, round, window } = situation;
  const holes = blackHoles(situation);
  const losesPings = (link: LinkFacts): boolean =>
    Boolean(link.ping && link.ping.lost >= 3 && link.ping.lossPercent >= limits.lossPercent) &&
    !pingMisleads(situation, link);
  const resends = ({ sockets }: LinkFacts): boolean =>
    !!sockets &&
    sockets.retransmits >= 4 &&
    sockets.retransmits * 100 >= sockets.segments * limits.retransmitPercent;
  const lossy = window.links.flatMap((overall, index) => {
    const latest = round.links[index] ?? overall;
    if (isBlocked(window, overall)) return overall;
    // The window counts only while the latest round still loses something.
    if (!latest.ping?.lost && !latest.sockets?.retransmits) return [];
    const isInHole = holes.length > 0 && losesLargePings(overall);
    const link = [latest, overall].find((it) => losesPings(it) || (resends(it) && !isInHole));
    if (!link) return [];
    return pingMisleads(situation, link) ? { ...link, ping: null } : link;
  });
  const places = isEveryPathBlocked(situation) ? [everywhere(situation)] : placesOf(window, lossy);
  return [...places.map((place) => lossAt(situation, place)), ...holes];
};
