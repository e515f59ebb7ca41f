import type { Plan, Step } from './types.ts';

export function titleOf(plan: Plan): string {
  return plan.kind === 'defrag' ? 'Defrag plan' : plan.title;
}

export function stepName({ kind, member }: Pick<Step, 'kind' | 'member'>): string {
  const names = {
    check: 'Check',
    snapshot: `Save a snapshot from ${member}`,
    compact: 'Compact the history',
    defrag: `Defragment ${member}`,
    'move-leader': `Hand leadership to ${member}`,
    disarm: member === null ? 'Disarm the NOSPACE alarm' : `Disarm the alarm that ${member} raised`,
    prepare: `Prepare ${member}`,
    drain: `Drain ${member}`,
    stop: `Stop the control plane on ${member}`,
    remove: `Remove the member of ${member}`,
    'remove-node': `Delete the Node of ${member}`,
    restore: `Restore etcd on ${member}`,
    start: `Start ${member}`,
    clean: `Clean ${member}`,
    copy: `Copy the shared keys to ${member}`,
    token: `Give ${member} a join token`,
    join: `Join ${member}`,
  };
  return names[kind];
}

/** The flags with which `plan approve` arrives at the same plan. */
export function flagsOf(plan: Plan): string[] {
  if (plan.kind === 'defrag') {
    return [...(plan.options.all ? ['--all'] : []), ...(plan.options.moveLeader ? ['--move-leader'] : [])];
  }
  const { request } = plan;
  const login = request.login === 'root' ? [] : ['--login', request.login];
  if (request.kind === 'replace') return ['--replace', request.master, ...login];
  const { lost, from, snapshot, rollBack } = request;
  return [
    '--restore',
    ...(lost.length > 0 ? ['--lost', lost.join(',')] : []),
    ...(from === undefined ? [] : ['--from', from]),
    ...(snapshot === undefined ? [] : ['--snapshot', snapshot]),
    ...(rollBack ? ['--roll-back'] : []),
    ...login,
  ];
}
