import type { MemberFacts } from '../../../core/facts.ts';
import { duration, list, plural } from '../../../core/format.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { majorityOf } from '../../../core/voters.ts';
import { lastSign, wholeLogOf } from '../measure/whole-log.ts';

/** An election takes a second or two. */
const electionMs = 5000;

const caution = 'Do not remove members or force a new cluster before you have copied a data folder.';
const maybeLost = {
  id: 'etcd-no-quorum',
  severity: 'critical',
  proof: 'unconfirmed',
  summary: 'etcd may have lost quorum: the members that answer have no leader.',
  next: `Bring back the members that are down or cut off. ${caution}`,
} as const;

function signOfNoLeader(
  { evidence, partial }: Situation,
  { id, subject, hasLeader }: MemberFacts,
): string | undefined {
  if (hasLeader === false) return `${subject} knows of no leader${evidence.cite('etcd-status', id)}`;
  if (partial && evidence.value('etcd-metrics', id)?.hasLeader === false)
    return `${subject} reports etcd_server_has_leader 0${evidence.cite('etcd-metrics', id)}`;
  const log = wholeLogOf(evidence, id);
  const lost = lastSign(log, 'etcd-leader-lost');
  const lastedMs = (log?.to ?? 0) - (lost?.lastAt ?? Infinity);
  if (!lost || lost.ended || lastedMs < electionMs) return undefined;
  return `${subject} had been without a leader for ${duration(lastedMs)} at its last line (${lost.cite})`;
}

/** Where the member list is not known to be whole, only a missing leader can be seen. */
function withoutMemberList(situation: Situation): Detection[] {
  const { window, evidence, topology, partial } = situation;
  const common = { ...maybeLost, subject: topology.cluster };
  if (window.quorum.held) return [];
  // Newer releases list their members only after a login, which needs a leader.
  const listing = evidence.latest('member-list', 'cluster')?.missing;
  if (listing?.reason === 'no-leader') return [{ ...common, evidence: [listing.detail] }];
  const signs = window.members.flatMap((member) => signOfNoLeader(situation, member) ?? []);
  const isLed = ({ id, hasLeader }: MemberFacts): boolean =>
    hasLeader ??
    (partial && evidence.value('etcd-metrics', id)?.hasLeader === true && !wholeLogOf(evidence, id));
  if (signs.length === 0 || window.members.some(isLed)) return [];
  const next = `Add the output of \`etcdctl endpoint status\` from every master. ${caution}`;
  if (signs.length > 1)
    return [{ ...common, proof: 'confirmed', summary: 'etcd had no leader.', evidence: signs, next }];
  const summary = 'An etcd member had no leader: quorum was lost, or that member was cut off.';
  // One page of metrics shows one moment of one member, which may be an election.
  const isOnePage = window.members.every(
    ({ id, hasLeader }) => hasLeader === null && !wholeLogOf(evidence, id),
  );
  return [{ ...common, severity: isOnePage ? 'warning' : 'critical', summary, evidence: signs, next }];
}

function lossSummary(voters: number, down: string[]): string {
  if (down.length === 0) return 'etcd has lost quorum: no member has a leader.';
  if (voters === 1) return `etcd's only member, on ${list(down)}, is down.`;
  return `etcd has lost quorum: it is down on ${list(down)}.`;
}

function sizePhrase(voters: number): string {
  return `${plural(voters, 'voter')}, of which quorum needs ${majorityOf(voters)}`;
}

/** The risks of a cluster that has its quorum. `out` are the voters that are down or have no leader. */
function risks({ window, topology }: Situation, voters: number, out: MemberFacts[]): Detection[] {
  const tolerated = voters - majorityOf(voters);
  const note = {
    subject: topology.cluster,
    severity: 'info',
    proof: 'no-effect',
    evidence: [sizePhrase(voters), ...out.map(({ name }) => `${name} is out`)],
  } as const;
  const noTolerance = {
    ...note,
    id: 'etcd-no-fault-tolerance',
    summary: 'No further etcd member may fail: the next failure stops the control plane.',
  } as const;
  if (window.quorum.mayFail === 0 && tolerated === 0)
    return [{ ...noTolerance, next: 'Run three voters; two tolerate no more failures than one.' }];
  // In an election a member is without a leader for a moment, and then answers a read.
  if (window.quorum.mayFail === 0 && out.some(({ state, reads }) => state === 'down' || !reads?.p50Ms)) {
    const next = 'Restart and defragment nothing until every member is back.';
    return [{ ...noTolerance, severity: 'warning', proof: 'indirect', next }];
  }
  if (voters % 2 === 1) return [];
  const summary = `${voters} voters tolerate ${plural(tolerated, 'failure')}, the same as ${voters - 1}.`;
  const next = `Unless a member is being replaced, run ${voters - 1} or ${voters + 1}.`;
  return [{ ...note, id: 'etcd-even-members', summary, next }];
}

export const quorum: Rule = (situation) => {
  const { members } = situation.window;
  const { held, voters } = situation.window.quorum;
  if (voters === null) return withoutMemberList(situation);
  const out = members.filter((it) => !it.learner && (it.state === 'down' || it.hasLeader === false));
  // The few that can be asked may be cut off from a majority that planeprobe cannot see.
  const answers = members.flatMap(({ hasLeader }) => hasLeader ?? []);
  const mayBeLost = held === null && answers.length > 0 && !answers.includes(true);
  if (held !== false && !mayBeLost) return risks(situation, voters, out);
  const down = out.filter(({ state }) => state === 'down').map(({ subject }) => subject);
  return [
    {
      ...maybeLost,
      ...(held === false && { proof: 'confirmed', summary: lossSummary(voters, down) }),
      subject: situation.topology.cluster,
      evidence: [
        sizePhrase(voters),
        'no linearizable read succeeded',
        ...out.map(({ name, problem }) => `${name}: ${problem ?? 'no leader'}`),
      ],
      hosts: down,
      dependsOn: out.map(({ subject }) => subject),
    },
  ];
};
