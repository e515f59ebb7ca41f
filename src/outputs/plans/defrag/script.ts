import type { ClusterConfig } from '../../../core/config/schema.ts';
import { list, millis } from '../../../core/format.ts';
import { walMarginBytes } from './blockers.ts';
import { fullShareOfQuota } from './need.ts';
import { defragmented } from './progress.ts';
import { accessOf, tlsFlags } from '../access.ts';
import { decimal } from '../id.ts';
import { actionsOf } from '../progress.ts';
import type { DefragPlan, PlanMember } from '../types.ts';

function impact({ forecast, stalls }: PlanMember): string {
  const servers = stalls?.length ? `, and so does the API server on ${list(stalls)}` : '';
  return `It pauses for about ${millis((forecast?.pauseSeconds ?? 0) * 1000)}${servers}.`;
}

/** The variables of the bash in assets/defrag. */
export function defragVariables(
  plan: DefragPlan,
  cluster: ClusterConfig,
): Record<string, string | number | (string | number)[]> {
  const access = accessOf(cluster);
  const voters = plan.members.filter(({ role }) => role !== 'learner');
  const place = (id: string | null): number => voters.findIndex((voter) => voter.id === id);
  const move = plan.steps.find(({ kind }) => kind === 'move-leader');
  return {
    position: (['term', 'raftIndex', 'revision'] as const).map((counter) => plan.position?.[counter] ?? 0),
    membership: plan.members.map(({ id, role }) => `${decimal(id)}:${String(role === 'learner')}`),
    known_alarm: plan.alarms.includes('NOSPACE') ? 'NOSPACE' : '',
    ids: voters.map(({ id }) => decimal(id)),
    hex_ids: voters.map(({ id }) => id),
    names: voters.map(({ name }) => name),
    hosts: voters.map(({ host, endpoint }) => host ?? endpoint ?? ''),
    endpoints: voters.map(({ endpoint }) => endpoint ?? ''),
    impacts: voters.map(impact),
    timeouts: voters.map(({ forecast }) => forecast?.timeoutSeconds ?? 0),
    planned_sizes: voters.map(({ dbSizeBytes }) => dbSizeBytes ?? 0),
    full_at: voters.map(({ quotaBytes }) => Math.floor((quotaBytes ?? 0) * fullShareOfQuota)),
    wal_margin: walMarginBytes,
    leader: place(plan.leaderId),
    successor: move ? place(move.memberId) : '',
    order: defragmented(plan).map(({ id }) => place(id)),
    // The script checks before and after every step by itself.
    steps: actionsOf(plan).map(({ kind, memberId }) =>
      memberId === null ? kind : `${kind}:${place(memberId)}`,
    ),
    etcdctl_path: access.etcdctl,
    from_image: access.fromImage ? 1 : '',
    settings_file: access.settings?.file ?? '',
    data_dir_setting: access.settings?.dataDir ?? '',
    data_dir: access.dataDir ?? '',
    tls: tlsFlags.map((flag) => `${flag}=${access.settings?.[flag] ?? ''}=${access.tls[flag] ?? ''}`),
    user: access.user ?? '',
  };
}
