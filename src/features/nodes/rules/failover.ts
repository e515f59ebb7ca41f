import type { LonelyWorkload, Owner } from '../observations.ts';
import type { Value } from '../../../core/observation.ts';
import { iso, number, plural } from '../../../core/format.ts';
import type { Detection, Rule } from '../../../core/rule.ts';
import { clockTime } from './eviction.ts';
import type { PodsFate } from './eviction.ts';
import { latestAudit, nodeFacts } from './facts.ts';
import type { ListedNode } from './facts.ts';
import { controlPlaneIsDown } from './unhealthy.ts';

const id = 'workload-slow-failover';
const shown = 10;
const stuck = 'StatefulSet pods do not move by themselves';

export const slowFailover: Rule = (situation) => {
  const audit = latestAudit(situation.evidence);
  if (!audit || audit.value.lonely === 0) return [];
  const nodes = controlPlaneIsDown(situation)
    ? []
    : (nodeFacts(situation.evidence, situation.limits)?.listed ?? []);
  return [
    ...nodes.flatMap((node) => duringOutage(node, audit.value.listed, audit.to)),
    beforeOutage(audit.value, situation.topology.cluster),
  ];
};

function label({ kind, namespace, name }: Owner): string {
  return `${kind} ${namespace}/${name}`;
}

function someOf(lines: string[], total: number): string[] {
  return total > shown ? [...lines.slice(0, shown), `And ${number(total - shown)} more.`] : lines;
}

function beforeOutage(
  { listed, lonely, total, graceSeconds, graceFrom }: Value<'workloads'>,
  subject: string,
): Detection {
  const lines = listed.slice(0, shown).map((workload) => {
    const { kind, node, replicas, tolerationSeconds: seconds } = workload;
    const reason = kind === 'StatefulSet' ? stuck : 'its pods tolerate a lost node for ever';
    const down =
      kind === 'StatefulSet' || seconds === null
        ? `until someone acts, since ${reason}`
        : `for ${number(graceSeconds + seconds)} s (${number(graceSeconds)} s grace, ${number(seconds)} s toleration)`;
    return `${label(workload)}: ${plural(replicas, 'ready replica')} on ${node}; would be down ${down}.`;
  });
  const graceSource = graceFrom === 'flag' ? "the controller manager's flag" : "this version's default";
  return {
    id,
    subject,
    severity: 'info',
    proof: 'no-effect',
    summary: `${number(lonely)} of ${plural(total, 'workload')} would go down with a single node.`,
    evidence: [
      ...someOf(lines, lonely),
      `The grace period is ${graceSource}. A new pod's own start-up comes on top.`,
    ],
    next:
      'Spread replicas over nodes, or shorten tolerationSeconds. ' +
      "The API server's --default-not-ready-toleration-seconds and --default-unreachable-toleration-seconds do that for new pods only.",
  };
}

function duringOutage(
  { name, state, eviction }: ListedNode,
  onOneNode: LonelyWorkload[],
  auditedAt: number,
): Detection[] {
  // The audit may be an hour old, so only what is still on the node counts.
  const fates = new Map<string, PodsFate>();
  for (const fate of eviction?.pods ?? []) {
    const replaced = fate.fate === 'evicted' && fate.kind !== 'StatefulSet';
    if (!replaced && !fates.has(label(fate))) fates.set(label(fate), fate);
  }
  const lines = onOneNode.flatMap((workload) => {
    const fate = workload.node === name ? fates.get(label(workload)) : undefined;
    if (!fate) return [];
    if (fate.kind === 'StatefulSet' && state === 'silent') return [`${label(fate)}: ${stuck}.`];
    if (fate.at) return [`${label(fate)}: replaced at ${clockTime(fate.at)}.`];
    return [
      `${label(fate)}: ${fate.fate === 'stays' ? 'its pods tolerate the taint for ever' : 'no eviction clock is running'}.`,
    ];
  });
  if (lines.length === 0) return [];
  return [
    {
      id,
      subject: name,
      hosts: [name],
      severity: 'critical',
      proof: 'indirect',
      summary: `${plural(lines.length, 'workload')} had every ready replica on ${name}, which is lost.`,
      evidence: [
        ...someOf(lines, lines.length),
        `Where the replicas were is from the audit at ${iso(auditedAt)}.`,
      ],
      next:
        "To fail over now, delete a Deployment's pods on that node. " +
        'For a StatefulSet, first make sure that the node is off, then give it the taint node.kubernetes.io/out-of-service.',
    },
  ];
}
