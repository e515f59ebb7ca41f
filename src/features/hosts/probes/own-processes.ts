import { eventsSuffix } from '../../../core/config/distributions.ts';
import type { HostProcess } from '../readers/vitals.ts';

function matching(processes: HostProcess[], command: string, flag: string, values: string[]): HostProcess[] {
  const candidates = processes.filter((one) => one.command === command || one.command === 'k3s-server');
  const named = candidates.filter(({ flags }) => values.includes(flags[flag] ?? ''));
  const unnamed = candidates.filter(({ flags }) => [undefined, '0.0.0.0', '::'].includes(flags[flag]));
  return named.length > 0 ? named : unnamed;
}

/** The processes that may be these members. A host may run other etcds, for Events or as workloads. */
export function etcdProcesses(processes: HostProcess[], memberNames: string[]): HostProcess[] {
  if (memberNames.length === 0) return [];
  const unit = `etcd${eventsSuffix(memberNames[0])}`;
  // Only root can read a name from the environment. Anyone can read the unit.
  const possible = processes.filter((one) => one.flags.name ?? (one.unit ?? unit) === unit);
  return matching(possible, 'etcd', 'name', memberNames);
}

export function apiServerProcesses(processes: HostProcess[], address: string): HostProcess[] {
  return matching(processes, 'kube-apiserver', 'bind-address', [address]);
}
