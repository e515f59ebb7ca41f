import { list, plural } from '../../../core/format.ts';
import type { Facts, LinkFacts } from '../../../core/facts.ts';
import { pairPhrase, pingPhrase, socketsPhrase } from '../../../core/phrases.ts';

export function membersAt(facts: Facts, name: string): Facts['members'] {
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

/** Both members run, one has no leader, and their connections get no answer. */
export function isBlocked(facts: Facts, link: LinkFacts): boolean {
  const members = [...membersAt(facts, link.a), ...membersAt(facts, link.b)];
  const bothRun = members.every(({ state }) => state === 'up');
  return Boolean(link.unanswered) && bothRun && hasTroubledEnd(facts, link);
}

export interface Place {
  subject: string;
  hosts: string[];
  where: string;
  links: LinkFacts[];
}

/** Several bad paths that meet at one host point at that host. One path is named after the end that it affects. */
function placesOfEach(facts: Facts, links: LinkFacts[]): Place[] {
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
export function placesOf(facts: Facts, links: LinkFacts[]): Place[] {
  const places = placesOfEach(facts, links);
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

export function linkEvidence(link: LinkFacts): string[] {
  const { ping, sockets, unanswered } = link;
  const lines = [
    ping && `ping: ${pingPhrase(ping)}`,
    sockets && socketsPhrase(sockets),
    unanswered && `no answer on ${plural(unanswered, 'connection')} to the peer port`,
  ];
  return lines.flatMap((line) => (line ? [`${pairPhrase(link)}: ${line}`] : []));
}
