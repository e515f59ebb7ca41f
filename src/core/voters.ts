import type { MemberFacts } from './facts.ts';
import { plural } from './format.ts';

export function majorityOf(voters: number): number {
  return Math.floor(voters / 2) + 1;
}

export function withDetail(text: string, detail: string | null | undefined): string {
  return `${text}${detail ? `: ${detail.replace(/\.$/, '')}` : ''}.`;
}

/** Why work that takes another voter away cannot count on this one. Unknown is not healthy. */
export function voterProblem(member: MemberFacts, maxLagEntries: number): string | undefined {
  const { name, state, problem, reads, lagEntries } = member;
  if (state === 'defragmenting') return `${name} is defragmenting now. Wait until it answers again.`;
  if (state === 'down') return withDetail(`${name} is down`, problem);
  if (state === 'unknown') return withDetail(`${name} could not be asked, so it may be down`, problem);
  if (member.revisionGap) {
    return `${name} has diverged: its revision differs from the others' at the same applied index. Replace the damaged member first.`;
  }
  if (!reads) return `${name} answered no linearizable read.`;
  if (reads.failed > 0) return `${name} has just failed ${plural(reads.failed, 'linearizable read')}.`;
  if (lagEntries !== null && lagEntries > maxLagEntries) {
    return `${name} is lagging by ${plural(lagEntries, 'entry', 'entries')}. Wait until it has caught up.`;
  }
  return undefined;
}
