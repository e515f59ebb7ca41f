import type { ClusterConfig } from '../../../core/config/schema.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { planId } from '../id.ts';
import type { RepairPlan, RepairRequest } from '../types.ts';
import type { Draft } from './draft.ts';
import { kubeadm } from './kubeadm.ts';
import { kubespray } from './kubespray.ts';
import { rancher } from './rancher.ts';
import { draftReplace } from './replace.ts';
import { draftRestore } from './restore.ts';
import { isPlainWord, siteOf } from './site.ts';
import type { Site } from './site.ts';

const procedures = { kubeadm, kubespray, rke2: rancher('rke2'), k3s: rancher('k3s') };

const where =
  'Run the commands in bash, on a machine that can log in to every master over SSH. Go on only while each one succeeds.';

function siteBlockers(
  report: ClusterReport,
  site: Omit<Site, 'keep'> | undefined,
  { targets }: Draft,
): string[] {
  if (!site)
    return [
      'The steps depend on how the cluster was built. Give --distribution, or access to the masters over SSH.',
    ];
  const words = targets.flatMap(({ address, node, member }) => [
    address,
    node,
    member?.clientUrl?.replace(/[[\]]/g, '') ?? address,
  ]);
  const odd = [site.dataDir, ...words].find((word) => !isPlainWord(word));
  const external =
    site.distribution === 'kubeadm' &&
    report.apiServers.length > 0 &&
    report.members.every(({ address }) => !report.apiServers.some((it) => it.address === address));
  return [
    ...(odd === undefined ? [] : [`"${odd}" is no name or path that can safely go into a command.`]),
    ...(external && report.members.length > 0
      ? [
          'etcd runs on hosts of its own, and the plan is for etcd on the masters. `planeprobe playbook etcdctl` has the commands of etcdctl.',
        ]
      : []),
  ];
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
  const blockers = [...draft.blockers, ...siteBlockers(report, site, draft)];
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
    title: draft.title,
    cluster: report.name,
    clusterId: report.clusterId,
    observedAt: report.observedAt,
    status: procedure ? 'ready' : 'blocked',
    why: draft.why,
    blockers,
    warnings: procedure ? [...draft.warnings, ...procedure.warnings[request.kind]] : [],
    request,
    where,
    steps: stepsIn(`/var/lib/planeprobe-plan-${id}`),
  };
}
