import type { Situation, Verdict } from '../../core/rule.ts';
import { list, millis, percent, plural } from '../../core/format.ts';
import { throughputOf } from './rules/delay.ts';
import { losesLargePings } from './rules/large-packets.ts';
import { pingMisleads } from './rules/loss.ts';
import { hasTroubledEnd } from './rules/paths.ts';
import type { LinkFacts } from '../../core/facts.ts';
import { highest, sum } from '../../core/numbers.ts';
import { pairPhrase, pingPhrase, socketsPhrase } from '../../core/phrases.ts';
import { clearIf, notMeasured, worstBy, type Assess } from '../../core/verdict.ts';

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
  if (everMs === null) return notMeasured(failures);
  const history = `etcd's own peer histogram took no sample in the window; since its start, the worst pair averages ${millis(everMs)}`;
  return notMeasured([...failures, history]);
}

/** Well below every limit. */
function isClean({ limits }: Situation, { ping, sockets, etcdRttMs }: LinkFacts): boolean {
  const pingIsClean =
    !ping || (ping.lossPercent < limits.lossPercent / 4 && (ping.rttMs ?? 0) < limits.peerRttMs / 2);
  const resendsLittle =
    !sockets || sockets.retransmits * 100 <= (sockets.segments * limits.retransmitPercent) / 10;
  return pingIsClean && resendsLittle && Math.max(sockets?.rttMs ?? 0, etcdRttMs ?? 0) < limits.peerRttMs;
}

function isPinged(situation: Situation, link: LinkFacts): link is LinkFacts & { ping: object } {
  return link.ping !== null && !pingMisleads(situation, link);
}

function isSuspicious(situation: Situation, link: LinkFacts): boolean {
  const { window, health, partial } = situation;
  if (!isClean(situation, link) || (losesLargePings(link) && health.slow === true)) return true;
  // Beside a member in trouble, a path is clear only if it was fully tested, and no member is cut off.
  const isTested = (partial || link.sockets !== null) && isPinged(situation, link);
  return (
    hasTroubledEnd(window, link) && (!isTested || window.members.some(({ hasLeader }) => hasLeader === false))
  );
}

function worstPinged(situation: Situation): (LinkFacts & { ping: object }) | undefined {
  const pinged = situation.window.links.filter((link) => isPinged(situation, link));
  return worstBy(pinged, ({ ping }) => ping.lossBoundPercent + (ping.rttMs ?? 0) / 1000);
}

function whatWasMeasured(situation: Situation, total: { segments: number; retransmits: number }): string[] {
  const { links } = situation.window;
  const worst = worstPinged(situation);
  const throughput = throughputOf(situation, links);
  const rttMs = highest(links.flatMap((link) => [link.sockets?.rttMs, link.etcdRttMs])) ?? 0;
  if (!worst && total.segments === 0 && !throughput) return [];
  return [
    worst && `worst pair, ${pairPhrase(worst)}: ${pingPhrase(worst.ping)}`,
    total.segments > 0 && socketsPhrase(total),
    rttMs >= situation.limits.peerRttMs && `but a smoothed round trip on the peer port is ${millis(rttMs)}`,
    throughput && `iperf3 at least ${throughput.phrase}`,
  ].filter((figure) => typeof figure === 'string');
}

function whatWasNot(situation: Situation, failures: string[]): string[] {
  const { links } = situation.window;
  const { lost, lossBoundPercent: bound = 0 } = worstPinged(situation)?.ping ?? {};
  const filtered = 'ping loses packets that the members do not miss, as behind a firewall';
  const untested = links.filter((link): boolean => !isPinged(situation, link));
  return [
    ...untested.map((link) => `${pairPhrase(link)}: ${link.ping ? filtered : 'not pinged'}`),
    ...failures,
    bound > aimPercent && lost === 0 && `too few packets to see loss under ${percent(bound)}`,
    links.every(({ sockets }) => !sockets) && 'retransmits on the peer sockets were not measured',
    !situation.partial &&
      links.some(({ largePing }) => !largePing) &&
      'large packets were not tried on every pair',
    links.some(losesLargePings) && 'large pings are lost, to a firewall or to an MTU black hole',
    !throughputOf(situation, links) && 'throughput was not measured',
  ].filter((gap) => typeof gap === 'string');
}

function assessPeerPaths(situation: Situation): Verdict {
  const { window, evidence, partial } = situation;
  const { links } = window;
  if (!partial && window.members.length === 1)
    return clearIf(true, 'A single member has no peers.', [], ['the way from clients to the master']);
  const tried = [...evidence.each('ping'), ...evidence.each('peer-sockets')];
  const failures = [...new Set(tried.flatMap(({ missing }) => missing?.detail ?? []))];
  const segments = sum(links.map(({ sockets }) => sockets?.segments));
  const retransmits = sum(links.map(({ sockets }) => sockets?.retransmits));
  const figures = whatWasMeasured(situation, { segments, retransmits }).join('; ');
  if (figures === '') return withoutPing(situation, failures);

  const gaps = whatWasNot(situation, failures);
  const because = `${figures.replace(/^(?!iperf)./, (first) => first.toUpperCase())}.`;
  if (links.some((link) => isSuspicious(situation, link))) return clearIf(false, because, gaps);
  // Ping alone passes while the peer port drops packets.
  if (segments < 50 && !throughputOf(situation, links)?.recent)
    return clearIf(false, `${because} Clean ping alone does not clear the peer port.`, gaps);
  const pinged = links.filter((link) => isPinged(situation, link)).length;
  if (pinged === 0 || pinged === links.length) return clearIf(pinged > 0, because, [], gaps);
  return clearIf(true, `For the ${plural(pinged, 'pair')} tested; ${figures}.`, [], gaps);
}

/** Clean paths between the members say nothing of the ports that clients use. */
export const assessNetwork: Assess = (situation) => {
  const verdict = assessPeerPaths(situation);
  const { routes } = situation.window;
  const lossy = routes.filter(({ lost }) => lost > 0).map(({ address }) => address);
  if (lossy.length > 0) {
    const because = `A new connection to ${list(lossy)} lost its first packet. ${verdict.because}`.trim();
    return { ...verdict, state: 'inconclusive', because };
  }
  if (routes.length === 0 || verdict.state !== 'ruled-out') return verdict;
  const caveat =
    "the ports of etcd's and the API servers' clients were tested only from planeprobe's host, and only for heavy loss";
  return { ...verdict, gaps: [...verdict.gaps, caveat] };
};
