import type { MemberFacts } from '../../../core/facts.ts';
import { bytes, millis } from '../../../core/format.ts';
import { etcdctl, verifySnapshot } from '../commands.ts';
import type { PlanContext } from './context.ts';
import { forecastOf } from './forecast.ts';
import type { Step, StepKind } from '../types.ts';

const shortTimeoutSeconds = 10;

function step(kind: StepKind, member: MemberFacts | null, note: string, command: string): Step {
  return { kind, member: member?.name ?? null, memberId: member?.id ?? null, note, command };
}

/** A command that works through the whole database gets as long as a defrag does. */
function longCommand({ access, endpoint }: PlanContext, member: MemberFacts, words: string[]): string {
  return etcdctl(access, endpoint(member) ?? '', forecastOf(member)?.timeoutSeconds ?? 0, words);
}

function shortCommand({ access, endpoint }: PlanContext, member: MemberFacts, words: string[]): string {
  return etcdctl(access, endpoint(member) ?? '', shortTimeoutSeconds, words);
}

function check(
  context: PlanContext,
  through: MemberFacts,
  leader: MemberFacts,
  alarmed = context.noSpace,
): Step {
  const { report, access, endpoint, voters } = context;
  // `--cluster` asks every member at its advertised URL, and older etcdctl lists them without logging in.
  const discover =
    access.user === null &&
    report.members.every((member) => member.state === 'up' && endpoint(member) === member.clientUrl);
  const endpoints = (discover ? [through] : voters).map(endpoint).join(',');
  const words = ['endpoint', 'status', ...(discover ? ['--cluster'] : [])];
  const errors = alarmed ? 'shows only NOSPACE' : 'is empty';
  const note = `Go on only if every voter answers, ${leader.name} leads, the applied indexes are level and ERRORS ${errors}.`;
  return step('check', null, note, etcdctl(access, endpoints, shortTimeoutSeconds, words, 'table'));
}

function snapshot(context: PlanContext, member: MemberFacts): Step {
  const { name, observedAt } = context.report;
  const file = `planeprobe-${name}-${observedAt.replace(/[-:]|\.\d+/g, '')}.db`;
  return step(
    'snapshot',
    member,
    `Save a backup of ${bytes(member.dbSizeBytes ?? 0)} in the current folder. It holds every Secret. Go on only if this prints "Snapshot verified".`,
    `${longCommand(context, member, ['snapshot', 'save', file])} && ${verifySnapshot(file)}`,
  );
}

function compact(context: PlanContext, member: MemberFacts): Step {
  return step(
    'compact',
    member,
    'Drop old revisions on every member. "Has been compacted" means that this is done already.',
    longCommand(context, member, ['compact', '--physical', String(member.revision)]),
  );
}

function defrag(context: PlanContext, member: MemberFacts): Step {
  const pause = millis((forecastOf(member)?.pauseSeconds ?? 0) * 1000);
  return step(
    'defrag',
    member,
    `It serves nothing for about ${pause}. After a time-out it carries on: wait, and do not repeat the command.`,
    longCommand(context, member, ['defrag']),
  );
}

function moveLeader(context: PlanContext, from: MemberFacts, to: MemberFacts): Step {
  const note = `Hand leadership from ${from.name} to ${to.name}.`;
  return step('move-leader', to, note, shortCommand(context, from, ['move-leader', to.id]));
}

export function stepsOf(context: PlanContext): Step[] {
  const { chosen, voters, leader, noSpace, options } = context;
  const [first] = chosen;
  if (!first || !leader) return [];
  // The voter that was finished first has had longest to settle. One that is left out needs no pause either.
  const successor = options.moveLeader
    ? [...chosen, ...voters].find((member) => member !== leader)
    : undefined;
  let leading = leader;

  const steps = [check(context, first, leading), snapshot(context, first)];
  // `--physical` waits only for the member that was asked, so ask the one whose defrag comes next.
  if (noSpace) steps.push(compact(context, first));
  for (const member of chosen) {
    if (member === leader && successor) {
      leading = successor;
      steps.push(moveLeader(context, leader, successor), check(context, successor, leading));
    }
    steps.push(defrag(context, member), check(context, member, leading));
  }
  if (noSpace) {
    const note = 'Let etcd take writes again, once every file is well under the quota.';
    steps.push(step('disarm', null, note, shortCommand(context, leading, ['alarm', 'disarm'])));
    steps.push(check(context, leading, leading, false));
  }
  return steps;
}
