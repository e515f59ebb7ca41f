import { readFileSync } from 'node:fs';
import { quote } from 'shlex';
import type { ClusterConfig } from '../../../core/config/schema.ts';
import { packagePath } from '../../../package-root.ts';
import { list, millis, printable } from '../../../core/format.ts';
import { walMarginBytes } from './blockers.ts';
import { fullShareOfQuota } from './need.ts';
import { defragmented } from './progress.ts';
import { accessOf, tlsFlags } from '../access.ts';
import type { Approval, PlanMember } from '../types.ts';

type Word = string | number;

// SC2016 and SC111x would take a `$` or a curly quote in a member's name for a mistake.
const head = `#!/usr/bin/env bash
# Defragments etcd by a plan that was approved in planeprobe. Run it with --help to see its options.
# shellcheck disable=SC1003,SC1111,SC1112,SC2016
if [ "\${BASH_VERSINFO:-0}" -lt 4 ]; then echo 'Run this script with bash 4.2 or later.' >&2; exit 3; fi
set -u
`;

function assignment(name: string, value: Word | Word[]): string {
  const word = (item: Word): string => quote(printable(String(item)));
  return `${name}=${Array.isArray(value) ? `(${value.map(word).join(' ')})` : word(value)}`;
}

/** As etcdctl prints an ID in its JSON. */
function decimal(hex: string): string {
  return BigInt(`0x${hex}`).toString();
}

function impact({ forecast, stalls }: PlanMember): string {
  const servers = stalls?.length ? `, and so does the API server on ${list(stalls)}` : '';
  return `It pauses for about ${millis((forecast?.pauseSeconds ?? 0) * 1000)}${servers}.`;
}

/** The bash in assets/defrag, below the plan's data. Text from the cluster appears only here, and quoted. */
export function scriptFor(
  { plan, approvedBy, expiresAt }: Approval,
  cluster: ClusterConfig,
  approvalFile = '',
): string {
  const access = accessOf(cluster);
  const voters = plan.members.filter(({ role }) => role !== 'learner');
  const place = (id: string | null): number => voters.findIndex((voter) => voter.id === id);
  const move = plan.steps.find(({ kind }) => kind === 'move-leader');
  const data: Record<string, Word | Word[]> = {
    plan_id: plan.id,
    cluster: plan.cluster,
    approved_by: approvedBy,
    approval_file: approvalFile,
    expires_at: Math.floor(Date.parse(expiresAt) / 1000),
    expires_text: expiresAt,
    cluster_id: decimal(plan.clusterId ?? '0'),
    position: [plan.position?.term ?? 0, plan.position?.raftIndex ?? 0, plan.position?.revision ?? 0],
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
    steps: plan.steps
      .filter(({ kind }) => kind !== 'check')
      .map(({ kind, memberId }) => (memberId === null ? kind : `${kind}:${place(memberId)}`)),
    etcdctl_path: access.etcdctl,
    from_image: access.fromImage ? 1 : '',
    settings_file: access.settings?.file ?? '',
    data_dir_setting: access.settings?.dataDir ?? '',
    data_dir: access.dataDir ?? '',
    tls: tlsFlags.map((flag) => `${flag}=${access.settings?.[flag] ?? ''}=${access.tls[flag] ?? ''}`),
    user: access.user ?? '',
  };
  const parts = ['setup', 'checks', 'steps'].map((name) =>
    readFileSync(packagePath(`assets/defrag/${name}.sh`), 'utf8').replace(/^# shellcheck .*\n/, ''),
  );
  const assignments = Object.entries(data).map(([name, value]) => assignment(name, value));
  return [head, `${assignments.join('\n')}\n`, ...parts].join('\n');
}
