import type { Measurements } from '../../../core/rule.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import { isStandIn } from '../../../core/topology.ts';

/** A log that names no member is most likely that of one already listed, so it is not listed as one more. */
export function distinctMembers({ evidence, partial, window: { members } }: Measurements): MemberFacts[] {
  const certain = members.filter(({ id }) => !isStandIn(id) || evidence.latest('etcd-status', id));
  // Otherwise they were seen only as pods, and nothing is known of their state.
  if (!partial) return certain;
  const hasAddress = ({ address, host }: MemberFacts): boolean =>
    address !== null && address !== host && /^[\da-f.:]+$/.test(address);
  const differs = (a: MemberFacts, b: MemberFacts): boolean =>
    (a.host !== null && b.host !== null) || (hasAddress(a) && hasAddress(b));
  return members.filter(
    (member) => certain.includes(member) || certain.every((other) => differs(member, other)),
  );
}
