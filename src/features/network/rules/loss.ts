import type { LinkFacts } from '../../../core/facts.ts';
import { highest } from '../../../core/numbers.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { blackHoles, losesLargePings } from './large-packets.ts';
import { hasTroubledEnd, linkEvidence, membersAt, placesOf } from './paths.ts';

/** Firewalls drop or ration ICMP. Then ping loses packets while the members' own traffic plainly does not. */
export function pingMisleads({ partial, window, evidence }: Situation, link: LinkFacts): boolean {
  const { ping, sockets, a, b } = link;
  if (!ping?.lost) return false;
  if (ping.lost < ping.sent) {
    const expected = ((sockets?.segments ?? 0) * ping.lossPercent) / 100;
    return expected >= 12 && (sockets?.retransmits ?? 0) < expected / 20;
  }
  // A host that refuses a connection is there, and so is the way to it.
  const refusing = [...membersAt(window, a), ...membersAt(window, b)].some(
    ({ id }) => evidence.latest('etcd-status', id)?.missing?.reason === 'refused',
  );
  const filtered = window.links.some(
    (other) => other.ping && other.ping.lost === other.ping.sent && !hasTroubledEnd(window, other),
  );
  return !partial && (refusing || filtered || !hasTroubledEnd(window, link));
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

export const loss: Rule = (situation) => {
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
  const holes = blackHoles(situation);
  const inHole = ({ a, b }: LinkFacts): boolean =>
    window.links.some((link) => link.a === a && link.b === b && losesLargePings(link)) && holes.length > 0;
  const lossy = badLinks(
    situation,
    (link) => pingLoses(link) || (retransmits(link) && !inHole(link)),
    ({ ping, sockets }) => Boolean(ping?.lost) || Boolean(sockets?.retransmits),
  ).map((link) => (pingMisleads(situation, link) ? { ...link, ping: null } : link));
  const losses = placesOf(window, lossy).map(({ subject, hosts, where, links }): Detection => {
    const total = links.every(({ ping }) => ping && ping.lost === ping.sent);
    const portOnly = links.every(({ ping }) => ping?.lost === 0);
    // From outside, a host that is switched off looks the same as one that is cut off.
    const maybeOff =
      total &&
      !window.masters.find(({ name }) => name === subject)?.memory &&
      membersAt(window, subject).every(({ state }) => state !== 'up');

    const stalledEnd = window.masters.some(({ name, stalled }) => stalled && hosts.includes(name));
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
      proof: maybeOff ? 'unconfirmed' : portOnly && stalledEnd ? 'indirect' : 'confirmed',
      summary,
      evidence: links.flatMap(linkEvidence),
      next: portOnly
        ? `Look at what treats the peer port differently on the way to ${subject}: firewall rules, conntrack, QoS, MTU.`
        : `Check ${subject}'s link and what lies ${where}: \`ip -s link\`, the switch port, the firewall.`,
      hosts,
      // A host that is short of CPU acknowledges late, and its peers send again. It does not lose pings.
      standsAlone: !portOnly,
      size: worst,
    };
  });
  return [...losses, ...holes];
};
