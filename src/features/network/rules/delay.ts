import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { bitRate, duration, millis } from '../../../core/format.ts';
import type { LinkFacts } from '../../../core/facts.ts';
import { highest, lowest } from '../../../core/numbers.ts';
import { linkEvidence, placesOf } from './paths.ts';

/** iperf3 runs rarely. After this long its result is worth showing, but is no evidence either way. */
const throughputHoldsMs = 15 * 60_000;

/** The slowest direction of these links, in words, and whether it still speaks for the present. */
export function throughputOf(
  { now }: Situation,
  links: LinkFacts[],
): { bits: number; phrase: string; recent: boolean } | null {
  const measured = links.flatMap(({ throughput }) => throughput ?? []);
  const bits = lowest(measured.flatMap((both) => [both.aToBBitsPerSecond, both.bToABitsPerSecond]));
  if (bits === null) return null;
  const ageMs =
    highest(measured.map(({ measuredAt }) => (measuredAt ? now - Date.parse(measuredAt) : null))) ?? 0;
  const recent = ageMs <= throughputHoldsMs;
  return { bits, phrase: `${bitRate(bits)}${recent ? '' : `, ${duration(ageMs)} ago`}`, recent };
}

export const delay: Rule = (situation) => {
  const { round, limits } = situation;
  const { slow } = situation.health;
  const high = (ms: number | null | undefined): boolean => (ms ?? 0) >= limits.peerRttMs;
  const far = ({ ping }: LinkFacts): boolean => high(ping?.rttMs);
  // Both figures are smoothed and outlast their cause, so they count only while something is slow.
  const queued = ({ sockets, etcdRttMs }: LinkFacts): boolean =>
    slow === true && high(sockets?.rttMs) && high(etcdRttMs);
  const narrow = (link: LinkFacts): boolean =>
    (throughputOf(situation, [link])?.bits ?? Infinity) < limits.throughputMbits * 1e6;
  const slowByEtcdAlone = ({ ping, etcdRttMs }: LinkFacts): boolean =>
    slow !== false && !ping?.rttMs && high(etcdRttMs);
  const bad = round.links.filter((link) => [far, queued, narrow, slowByEtcdAlone].some((test) => test(link)));

  return placesOf(round, bad).map(({ subject, hosts, where, links }): Detection => {
    const common = {
      id: 'peer-network-slow',
      subject,
      hosts,
      severity: 'warning',
      evidence: links.flatMap(linkEvidence),
      next: `Trace the path ${where} with \`mtr\`, and look for a saturated or renegotiated link.`,
    } satisfies Partial<Detection>;
    const worst = (pick: (link: LinkFacts) => number | null | undefined): string =>
      millis(highest(links.map(pick)) ?? 0);
    if (links.some(far)) {
      return {
        ...common,
        proof: 'confirmed',
        summary: `A round trip ${where} takes ${worst(({ ping }) => ping?.rttMs)}.`,
      };
    }
    if (links.some(queued)) {
      const summary = `A round trip on etcd's peer connections ${where} takes ${worst(({ sockets }) => sockets?.rttMs)}.`;
      return { ...common, proof: 'unconfirmed', summary };
    }
    const throughput = throughputOf(situation, links.filter(narrow));
    if (throughput) {
      return {
        ...common,
        proof: throughput.recent ? 'unconfirmed' : 'no-effect',
        summary: `Throughput ${where} was only ${throughput.phrase}.`,
        evidence: [`measured with iperf3; the limit is ${bitRate(limits.throughputMbits * 1e6)}`],
      };
    }
    return {
      ...common,
      proof: 'indirect',
      summary: `etcd's own peer probe takes ${worst(({ etcdRttMs }) => etcdRttMs)} ${where}.`,
      evidence: [
        "from etcd's peer histogram, since ping was not measured; it also rises when a member is short of CPU",
      ],
      next: 'Give planeprobe SSH access, or ping between these masters, to tell the network from a stalled member.',
    };
  });
};
