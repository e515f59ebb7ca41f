import type { ClusterConfig } from '../../../core/config/schema.ts';
import { findMaster } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { planId } from '../id.ts';
import type { RepairPlan, RepairRequest } from '../types.ts';
import { kubeadm } from './kubeadm.ts';
import { kubespray } from './kubespray.ts';
import { rancher } from './rancher.ts';
import { draftReplace } from './replace.ts';
import { draftRestore } from './restore.ts';
import { isPlainWord, siteOf } from './site.ts';
import type { Draft, Site } from './site.ts';

const procedures = { kubeadm, kubespray, rke2: rancher('rke2'), k3s: rancher('k3s') };

const noSite =
  'The steps depend on how the cluster was built. Give --distribution, or access to the masters over SSH.';
const where =
  'Run the commands in bash, on a machine that can log in to every master over SSH. Go on only while each one succeeds.';

/** Why the commands cannot be written for this cluster. */
function siteBlockers(
  report: ClusterReport,
  site: Omit<Site, 'keep'>,
  { targets = [] }: Draft,
  request: RepairRequest,
): string[] {
  const { members, apiServers, quorum } = report;
  const words = targets.flatMap(({ address, node, member }) => [
    address,
    node,
    member?.clientUrl?.replace(/[[\]]/g, '') ?? address,
  ]);
  const odd = [site.dataDir, ...words].find((word) => !isPlainWord(word));
  const stacked = members.some(({ address }) => apiServers.some((it) => it.address === address));
  const external = site.distribution === 'kubeadm' && !stacked && members.length > 0 && apiServers.length > 0;
  return [
    odd !== undefined && `"${odd}" is no name or path that can safely go into a command.`,
    external &&
      'etcd runs on hosts of its own, and the plan is for etcd on the masters. `planeprobe playbook etcdctl` has the commands of etcdctl.',
    request.kind === 'restore' && request.rollBack && quorum.held && procedures[site.distribution].noRollBack,
  ].filter((text) => typeof text === 'string');
}

function titleOf(report: ClusterReport, request: RepairRequest): string {
  if (request.kind === 'restore') return 'Plan to restore etcd';
  return `Plan to replace ${findMaster(report, request.master)?.name ?? request.master}`;
}

/** Pure. Throws an InputError for a master that the cluster does not have. */
export function planRepair(
  report: ClusterReport,
  cluster: ClusterConfig,
  request: RepairRequest,
): RepairPlan {
  const draft =
    request.kind === 'replace'
      ? draftReplace(report, request.master, cluster.thresholds.lagEntries)
      : draftRestore(report, request);
  const site = siteOf(report, cluster, request.login);
  const blockers = [...draft.blockers, ...(site ? siteBlockers(report, site, draft, request) : [noSite])];
  const procedure = site && blockers.length === 0 ? procedures[site.distribution] : undefined;
  const stepsIn = (keep: string): RepairPlan['steps'] =>
    (site && procedure && draft.steps?.(procedure, { ...site, keep })) ?? [];
  const premise = [
    request.kind,
    site?.distribution,
    request.kind === 'restore' && [request.snapshot, request.rollBack],
  ];
  const id = planId(report, premise, stepsIn(''));
  return {
    schemaVersion: 1,
    kind: request.kind,
    id,
    title: titleOf(report, request),
    cluster: report.name,
    clusterId: report.clusterId,
    observedAt: report.observedAt,
    status: procedure ? 'ready' : 'blocked',
    why: draft.why,
    blockers,
    warnings: procedure ? [...(draft.warnings ?? []), ...procedure.warnings[request.kind]] : [],
    request,
    where,
    steps: stepsIn(`/var/lib/planeprobe-plan-${id}`),
  };
}
