import { quote } from 'shlex';
import type { MemberFacts } from '../../core/facts.ts';
import { bytes, millis } from '../../core/format.ts';
import { etcdctl, program } from './commands.ts';
import type { Draft } from './draft.ts';
import { forecastOf } from './forecast.ts';
import { parseVersion } from './known-bugs.ts';
import type { Step, StepKind } from './types.ts';

const shortTimeoutSeconds = 10;

function step(kind: StepKind, member: MemberFacts | null, note: string, command: string): Step {
  return { kind, member: member?.name ?? null, memberId: member?.id ?? null, note, command };
}

/** A command that works through the whole database gets as long as a defrag does. */
function heavy({ reach, endpoint }: Draft, member: MemberFacts, words: string[]): string {
  return etcdctl(reach, endpoint(member) ?? '', forecastOf(member)?.timeoutSeconds ?? 0, words);
}

function light({ reach, endpoint }: Draft, member: MemberFacts, words: string[]): string {
  return etcdctl(reach, endpoint(member) ?? '', shortTimeoutSeconds, words);
}

function check(draft: Draft, through: MemberFacts, leader: MemberFacts, alarmed = draft.noSpace): Step {
  const { report, reach, endpoint, voters } = draft;
  // `--cluster` asks every member at its advertised URL, and older etcdctl lists them without logging in.
  const discover =
    reach.user === null &&
    report.members.every((member) => member.state === 'up' && endpoint(member) === member.clientUrl);
  const endpoints = (discover ? [through] : voters).map(endpoint).join(',');
  const words = ['endpoint', 'status', ...(discover ? ['--cluster'] : [])];
  return step(
    'check',
    null,
    `Go on only if every voter answers, ${leader.name} leads, the applied indexes are level and ERRORS ${alarmed ? 'shows only NOSPACE' : 'is empty'}.`,
    etcdctl(reach, endpoints, shortTimeoutSeconds, words, 'table'),
  );
}

function snapshot(draft: Draft, member: MemberFacts): Step {
  const { report, reach } = draft;
  const name = `planeprobe-${report.name}-${report.observedAt.replace(/[-:]|\.\d+/g, '')}.db`;
  const file = reach.crictl && reach.dataDir ? `${reach.dataDir}/${name}` : name;
  const verifier = (parseVersion(member.version)?.minor ?? 0) >= 6 ? 'etcdutl' : 'etcdctl';
  return step(
    'snapshot',
    member,
    `Save and verify a backup of ${bytes(member.dbSizeBytes ?? 0)} in ${file === name ? 'the current folder' : `${reach.dataDir ?? ''} on this host`}. It holds every Secret.`,
    `${heavy(draft, member, ['snapshot', 'save', file])} && ${program(reach, verifier)} snapshot status ${quote(file)}`,
  );
}

function compact(draft: Draft, member: MemberFacts): Step {
  return step(
    'compact',
    member,
    'Drop old revisions on every member. "Has been compacted" means that this is done already.',
    heavy(draft, member, ['compact', '--physical', String(member.revision)]),
  );
}

function defrag(draft: Draft, member: MemberFacts): Step {
  const pause = millis((forecastOf(member)?.pauseSeconds ?? 0) * 1000);
  return step(
    'defrag',
    member,
    `It serves nothing for about ${pause}. After a time-out it carries on: wait, and do not repeat the command.`,
    heavy(draft, member, ['defrag']),
  );
}

function moveLeader(draft: Draft, from: MemberFacts, to: MemberFacts): Step {
  const note = `Hand leadership from ${from.name} to ${to.name}.`;
  return step('move-leader', to, note, light(draft, from, ['move-leader', to.id]));
}

export function stepsOf(draft: Draft): Step[] {
  const { chosen, voters, leader, noSpace, options } = draft;
  const [first] = chosen;
  if (!first || !leader) return [];
  // The voter that was finished first has had longest to settle. One that is left out needs no pause either.
  const heir = options.moveLeader ? [...chosen, ...voters].find((member) => member !== leader) : undefined;
  let leading = leader;

  const steps = [check(draft, first, leading), snapshot(draft, first)];
  // `--physical` waits only for the member that was asked, so ask the one whose defrag comes next.
  if (noSpace) steps.push(compact(draft, first));
  for (const member of chosen) {
    if (member === leader && heir) {
      leading = heir;
      steps.push(moveLeader(draft, leader, heir), check(draft, heir, leading));
    }
    steps.push(defrag(draft, member), check(draft, member, leading));
  }
  if (noSpace) {
    const note = 'Let etcd take writes again, once every file is well under the quota.';
    steps.push(step('disarm', null, note, light(draft, leading, ['alarm', 'disarm'])));
    steps.push(check(draft, leading, leading, false));
  }
  return steps;
}
