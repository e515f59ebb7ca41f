import type { HostAccess } from '../../../access/access.ts';
import { hostOf, portOf } from '../../../core/urls.ts';
import type { About, ProbeContext } from '../../../access/probe.ts';

/** From the host of one member to the host of another. */
export interface Path {
  hosts: HostAccess;
  about: Required<About>;
  /** The far member's peer address, and this member's peer port. */
  target: string;
  port: number;
}

/** Both directions of every pair, as far as there is access to the near end. */
export function paths({ access: { hosts }, topology }: ProbeContext): Path[] {
  const ends = new Map(
    topology.members.flatMap(({ host, peerUrl }) => (host && peerUrl ? [[host, peerUrl]] : [])),
  );
  return [...ends].flatMap(([subject, near]) =>
    [...ends].flatMap(([peer, far]) =>
      hosts?.reaches(subject) && peer !== subject
        ? [{ hosts, about: { subject, peer }, target: hostOf(far), port: portOf(near) }]
        : [],
    ),
  );
}
