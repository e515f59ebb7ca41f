import type { Situation, Verdict } from '../../core/rule.ts';
import { millis, percent, plural } from '../../core/format.ts';
import { throughputOf } from './rules/delay.ts';
import { losesLargePings } from './rules/large-packets.ts';
import { pingMisleads } from './rules/loss.ts';
import { hasTroubledEnd } from './rules/paths.ts';
import type { LinkFacts } from '../../core/facts.ts';
import { highest, sum } from '../../core/numbers.ts';
import { pairPhrase, pingPhrase, socketsPhrase } from '../../core/phrases.ts';
import { notMeasured, worstBy } from '../../core/verdict.ts';
import type { Assess } from '../../core/verdict.ts';

/** The loss that the sample should be able to show. */
const aimPercent = 2;

function withoutPing(situation: Situation, failures: string[]): Verdict {
  const { window, evidence } = situation;
  const rttMs = highest(window.links.map(({ etcdRttMs }) => etcdRttMs));
  const access = 'SSH to the masters would measure loss and retransmits';
  if (rttMs !== null) {
    const because = `etcd's own peer histogram shows round trips of up to ${millis(rttMs)}, but cannot show loss. ${access}.`;
    return { state: 'inconclusive', because, gaps: failures };
  }
  const totals = window.members.flatMap(({ id }) =>
    Object.values(evidence.value('etcd-metrics', id)?.peerRtt ?? {}),
  );
  const everMs = highest(totals.map(({ count, seconds }) => (count > 0 ? (seconds / count) * 1000 : null)));
  const history =
    everMs === null
      ? []
      : [
          `etcd's own peer histogram took no sample in the window; since its start, the worst pair averages ${millis(everMs)}`,
        ];
  return notMeasured([...failures, ...history]);
}

export const assessNetwork: Assess = (situation) => {
  const { window, limits, evidence, partial } = situation;
  const { links } = window;
  const failures = [
    ...new Set(
      [...evidence.each('ping'), ...evidence.each('peer-sockets')].flatMap(
        ({ missing }) => missing?.detail ?? [],
      ),
    ),
  ];
  if (!partial && window.members.length === 1) {
    return {
      state: 'ruled-out',
      because: 'A single member has no peers.',
      gaps: ['the way from clients to the master'],
    };
  }
  const pinged = links.flatMap((link) =>
    link.ping && !pingMisleads(situation, link) ? [{ link, ping: link.ping }] : [],
  );
  const sockets = links.flatMap((link) => link.sockets ?? []);
  const throughput = throughputOf(situation, links);
  if (pinged.length === 0 && sockets.length === 0 && throughput === null)
    return withoutPing(situation, failures);

  const worst = worstBy(pinged, ({ ping }) => ping.lossBoundPercent + (ping.rttMs ?? 0) / 1000);
  const total = {
    segments: sum(sockets.map((one) => one.segments)),
    retransmits: sum(sockets.map((one) => one.retransmits)),
  };
  const peerRttMs = highest(links.flatMap((link) => [link.sockets?.rttMs, link.etcdRttMs])) ?? 0;
  const figures = [
    worst && `worst pair, ${pairPhrase(worst.link)}: ${pingPhrase(worst.ping)}`,
    sockets.length > 0 && socketsPhrase(total),
    peerRttMs >= limits.peerRttMs && `but a smoothed round trip on the peer port is ${millis(peerRttMs)}`,
    throughput !== null && `iperf3 at least ${throughput.phrase}`,
  ].filter((figure) => typeof figure === 'string');

  const isClean = (link: LinkFacts): boolean =>
    (link.ping?.lossPercent ?? 0) < limits.lossPercent / 4 &&
    (link.ping?.rttMs ?? 0) < limits.peerRttMs / 2 &&
    (link.sockets?.rttMs ?? 0) < limits.peerRttMs &&
    (link.etcdRttMs ?? 0) < limits.peerRttMs &&
    (link.sockets?.retransmits ?? 0) * 100 <= ((link.sockets?.segments ?? 0) * limits.retransmitPercent) / 10;
  const untested = links.filter((link) => !pinged.some((tested) => tested.link === link));
  // Ping alone passes while the peer port drops packets.
  const confirmed = total.segments >= 50 || throughput?.recent === true;
  const suspicious = links.some(
    (link) =>
      !isClean(link) ||
      (losesLargePings(link) && situation.health.slow === true) ||
      (hasTroubledEnd(window, link) &&
        (untested.includes(link) ||
          window.members.some(({ hasLeader }) => hasLeader === false) ||
          (!link.sockets && !partial))),
  );
  const bound = worst?.ping.lossBoundPercent ?? 0;
  const gaps = [
    ...untested.map(
      (link) =>
        `${pairPhrase(link)}: ${link.ping ? 'ping loses packets that the members do not miss, as behind a firewall' : 'not pinged'}`,
    ),
    ...failures,
    bound > aimPercent && worst?.ping.lost === 0 && `too few packets to see loss under ${percent(bound)}`,
    sockets.length === 0 && 'retransmits on the peer sockets were not measured',
    !partial && links.some(({ largePing }) => !largePing) && 'large packets were not tried on every pair',
    links.some(losesLargePings) && 'large pings are lost, to a firewall or to an MTU black hole',
    throughput === null && 'throughput was not measured',
  ].filter((gap) => typeof gap === 'string');
  const cleared = pinged.length > 0 && confirmed && !suspicious;
  const scope = cleared && untested.length > 0 ? `For the ${plural(pinged.length, 'pair')} tested; ` : '';
  const text = scope + figures.join('; ');
  const doubt = !confirmed && !suspicious ? ' Clean ping alone does not clear the peer port.' : '';
  return {
    state: cleared ? 'ruled-out' : 'inconclusive',
    because: `${text.replace(/^(?!iperf)./, (first) => first.toUpperCase())}.${doubt}`,
    gaps,
  };
};
