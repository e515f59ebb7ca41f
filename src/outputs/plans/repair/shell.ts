import { etcdctl, verifySnapshot } from '../commands.ts';
import type { Step, StepKind } from '../types.ts';
import type { Replacement, Site, Target } from './site.ts';

function ssh({ login }: Site, { address }: Target): string {
  return `ssh ${login}@${address}${login === 'root' ? '' : ' sudo'}`;
}

/** The lines run as root on the master, and the first that fails ends them. */
export function on(site: Site, target: Target, lines: string[], after = ''): string {
  return [`${ssh(site, target)} bash -es <<'EOF'${after}`, ...lines, 'EOF'].join('\n');
}

/** A host whose member does not answer may be gone, and ssh then exits with 255. One that answers must be reached. */
export function unlessGone(site: Site, target: Target, lines: string[]): string {
  if (target.member?.state === 'up') return on(site, target, lines);
  return on(site, target, lines, ' || [ $? = 255 ]').replace('ssh ', 'ssh -o ConnectTimeout=10 ');
}

export function stopNote({ member }: Target, what: string): string {
  return member?.state === 'up'
    ? what
    : `${what} If ssh cannot log in, make sure that the host is off before you go on.`;
}

/** What the lines print goes to a command on another master, and is stored nowhere in between. */
export function piped(site: Site, from: Target, lines: string[], to: Target, receiver: string): string {
  return on(site, from, lines, ` | ${ssh(site, to)} ${receiver}`);
}

/** As the last lines: success as soon as the condition holds, and failure after that many seconds. */
export function waitFor(condition: string, seconds: number): string[] {
  return [
    `until ${condition}; do`,
    `  [ $SECONDS -lt ${seconds} ] || { echo 'Gave up after ${seconds} s.'; exit 1; }`,
    '  sleep 2',
    'done',
  ];
}

export function step(kind: StepKind, target: Target | null, note: string, command: string): Step {
  return {
    kind,
    member: target?.name ?? null,
    memberId: target?.member?.id ?? target?.address ?? null,
    note,
    command,
  };
}

export function check(note: string, command: string): Step {
  return step('check', null, note, command);
}

/** Defines `ctl` as the etcdctl for this master's own member. */
export function defineCtl({ access }: Site, { member }: Target, seconds = 10): string {
  return `ctl() { ${etcdctl(access, member?.clientUrl ?? 'https://127.0.0.1:2379', seconds, [])} "$@"; }`;
}

export function disarmStep(site: Site, { old, helper, corrupt }: Replacement): Step[] {
  const lines = [defineCtl(site, helper), 'ctl alarm disarm'];
  return corrupt ? [step('disarm', old, 'etcd takes writes again.', on(site, helper, lines))] : [];
}

export function makeKeep({ keep }: Site): string {
  return `install -d -m 700 ${keep}`;
}

export function snapshotStep(site: Site, helper: Target): Step {
  const file = `${site.keep}/snapshot.db`;
  const lines = [
    defineCtl(site, helper, 600),
    makeKeep(site),
    `[ -e ${file} ] || ctl snapshot save ${file}`,
    verifySnapshot(file),
  ];
  return step(
    'snapshot',
    helper,
    `Save a backup to ${file}, and verify it. It holds every Secret.`,
    on(site, helper, lines),
  );
}

export function checkVoters(site: Site, helper: Target, count: number): Step {
  const started = `[ "$(ctl member list | grep -c ', started, .*false$')" = ${count} ]`;
  const lines = [defineCtl(site, helper), ...waitFor(`${started} && ctl endpoint health --cluster`, 180)];
  return check(
    `etcd has ${count === 1 ? 'one voter, which is' : `${count} voters, and all are`} healthy.`,
    on(site, helper, lines),
  );
}
