import type { LinkFacts } from '../../../core/facts.ts';
import { number } from '../../../core/format.ts';
import { pairPhrase } from '../../../core/phrases.ts';
import type { Detection, Situation } from '../../../core/rule.ts';
import { hasTroubledEnd, linkEvidence, membersAt, placesOf } from './paths.ts';

/** Every large ping is lost, and far too few small ones for that to be chance. */
export function losesLargePings({ largePing, ping }: LinkFacts): boolean {
  return Boolean(largePing && largePing.lost === largePing.sent && ping && ping.lossPercent < 10);
}

/** Some firewalls drop every large ping and no TCP. A pair that passes them shows that there is no such firewall. */
export function somePassLargePings(links: LinkFacts[]): boolean {
  return links.some((link) => link.largePing?.lost === 0);
}

function suffers({ window, health, limits }: Situation, link: LinkFacts): boolean {
  const lags = (end: string): boolean =>
    membersAt(window, end).some(({ lagEntries }) => (lagEntries ?? 0) >= limits.lagEntries);
  return (
    hasTroubledEnd(window, link) ||
    [link.a, link.b].some((end) => health.slowThrough.includes(end) || lags(end))
  );
}

function largePingPhrase(link: LinkFacts): string {
  const { sent = 0, segmentBytes = 0 } = link.largePing ?? {};
  return `${pairPhrase(link)}: all ${sent} pings as large as a full TCP segment (${number(segmentBytes)} bytes of data) were lost`;
}

export function blackHoles(situation: Situation): Detection[] {
  const { window } = situation;
  const tested = window.links.filter(({ largePing }) => largePing);
  const stalls = ({ sockets }: LinkFacts): boolean => Boolean(sockets?.retransmits);
  const contrast = somePassLargePings(tested);
  const holes = tested.filter(
    (link) => losesLargePings(link) && (contrast || (stalls(link) && suffers(situation, link))),
  );
  return placesOf(window, holes).map(({ subject, hosts, where, links }) => {
    const harmful = links.some((link) => stalls(link) || suffers(situation, link));
    return {
      id: 'peer-network-loss',
      accountsFor: ({ id }) => id !== 'etcd-no-quorum',
      subject,
      severity: 'warning',
      proof: harmful ? 'confirmed' : 'no-effect',
      summary: `Only large packets are lost ${where}, as in an MTU black hole.`,
      evidence: [
        ...links.flatMap((link) => [largePingPhrase(link), ...linkEvidence(link)]),
        !harmful && 'little crosses this path until one of its ends leads',
      ],
      next:
        `Compare the hosts' MTU (\`ip link\`) with that of each switch and tunnel ${where}. ` +
        '`ping -M do -s SIZE` finds the largest packet that passes.',
      hosts,
      standsAlone: true,
      size: 100,
    };
  });
}
