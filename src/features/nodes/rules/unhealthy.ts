import { highest, lowest } from '../../../core/numbers.ts';
import { inPastTense, overSentence } from '../../../core/past-tense.ts';
import { number } from '../../../core/format.ts';
import { isBad } from '../../../core/health.ts';
import type { SignName } from '../patterns.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { nodeCases } from './cases.ts';
import type { NodeCase } from './cases.ts';
import { signOf } from './causes/cause.ts';
import type { Cause, Context } from './causes/cause.ts';
import { causeOf } from './causes/causes.ts';
import { diskPressure } from './causes/kubelet.ts';
import { isMostlyLost } from './eviction.ts';
import type { Eviction } from './eviction.ts';
import { nodeFacts } from './facts.ts';
import type { NodeFacts } from './facts.ts';
import { notReady } from './not-ready.ts';
import { isLost } from './state.ts';

/** Any start or restart logs these for a moment, so they are not reported once they have ended. */
const startUpNoise: SignName[] = [
  'cni',
  'cri-unknown',
  'runtime-down',
  'api-refused',
  'api-timeout',
  'unauthorized',
  'kubelet-failed',
];

/** Without a working API server no kubelet can report, and the cached node statuses are old. */
export function controlPlaneIsDown({ round }: Situation): boolean {
  const { apiServers, quorum, members } = round;
  const leaders = members.flatMap(({ hasLeader }) => hasLeader ?? []);
  const noneUp =
    apiServers.length > 0 && apiServers.every(({ state }) => state === 'down' || state === 'not-ready');
  return noneUp || !(quorum.held ?? (leaders.length === 0 || leaders.includes(true)));
}

export const unhealthyNodes: Rule = (situation) => {
  const { evidence, limits, now, topology, health, past } = situation;
  const facts = nodeFacts(evidence, limits);
  const down = controlPlaneIsDown(situation);
  const apiTrouble = health.outcomes.some(
    (it) => isBad(it) && (it.part !== 'etcd' || it.state === 'failing'),
  );
  const workers = evidence.value('nodes', 'cluster')?.workers;
  // How many workers there are, if none is Ready and they are not all just starting.
  const workersLost =
    facts?.notReady && workers?.ready === 0 && workers.total > facts.starting ? workers.total : 0;
  const sharedTrouble = down || apiTrouble || workersLost > 1 || (facts !== null && isMostlyLost(facts));
  const context: Context = { past, now, limits, sharedTrouble };

  const detections = nodeCases(evidence, limits).flatMap((node) => {
    const eviction = facts?.listed.find(({ name }) => name === node.name)?.eviction ?? null;
    return detectionsFor(node, eviction, context);
  });
  // A fault that was seen on the host itself stands, whatever the control plane does.
  if (down)
    return detections.filter(
      ({ id, proof }) => proof !== 'indirect' && (proof === 'confirmed' || id !== 'node-network-lost'),
    );
  return [...(facts ? manyNotReady(facts, workersLost, topology.cluster, detections) : []), ...detections];
};

/** A table does not show why a new node is NotReady, so it cannot be taken for healthy. */
function mayBeStarting({ state, status }: NodeCase): boolean {
  return state === 'starting' && status?.ready === 'NotReady';
}

function faultOf(node: NodeCase, context: Context): Cause | undefined {
  if (!isLost(node.state) && !context.past) return undefined;
  const cause = causeOf(node, context);
  if (node.state !== 'starting' || mayBeStarting(node)) return cause;
  // A node that is starting is expected to wait for the CNI or the runtime.
  return cause?.id === 'node-cni-missing' || cause?.proof === 'indirect' ? undefined : cause;
}

function detectionsFor(node: NodeCase, eviction: Eviction | null, context: Context): Detection[] {
  const cause = faultOf(node, context);
  const symptom = (): Detection => detectionOf(notReady(node, cause, eviction, context), node);
  if (mayBeStarting(node) && !cause) {
    const summary = `${node.name} is NotReady, but has only just joined and may be starting.`;
    return [{ ...symptom(), severity: 'info', summary }];
  }
  const lasting = context.past && node.signs.length > 0 && "It had not ended by the log's last line.";
  const detections = [cause, diskPressure(node, context)]
    .filter((it) => it !== undefined)
    .map((it) => detectionOf({ ...it, evidence: [...it.evidence, lasting] }, node));
  const failsToStart = node.state === null && !cause && signOf(node, ['kubelet-failed']);
  if (isLost(node.state) || mayBeStarting(node) || failsToStart) detections.push(symptom());
  return detections.length > 0 || !context.past ? detections : pastTrouble(node, context);
}

function pastTrouble(node: NodeCase, context: Context): Detection[] {
  const signs =
    node.log?.signs.filter(({ name, ended }) => ended && !startUpNoise.some((it) => it === name)) ?? [];
  const past = causeOf({ ...node, signs }, context) ?? diskPressure({ ...node, signs }, context);
  if (!past) return [];
  const [from, to] = [lowest(signs.map((it) => it.firstAt)), highest(signs.map((it) => it.lastAt))];
  const summary = `${inPastTense(past.summary)} ${overSentence(from, to)}`;
  const next = 'Nothing now. Check that the fix survives a reboot.';
  return [{ ...detectionOf(past, node), severity: 'info', proof: 'no-effect', summary, next }];
}

function detectionOf(cause: Cause, { name, assumedLog }: NodeCase): Detection {
  const assumption =
    assumedLog && `${assumedLog} names no node, and was taken to be from the only one that is not Ready.`;
  return { ...cause, subject: name, severity: 'warning', evidence: [...cause.evidence, assumption] };
}

function manyNotReady(
  facts: NodeFacts,
  workersLost: number,
  subject: string,
  each: Detection[],
): Detection[] {
  const named = facts.listed.filter(({ state }) => isLost(state));
  const mostly = workersLost > 0 || isMostlyLost(facts);
  if (!mostly && facts.notReady <= named.length) return [];
  const causes = each.filter(({ proof, severity }) => proof !== 'indirect' && severity !== 'info');
  const isShared = causes.length >= named.length && causes.every(({ id }) => id === causes[0]?.id);
  const shared = isShared && causes[0] ? ` Each shows the same: ${causes[0].summary}` : '';
  const silent = named.filter(({ state }) => state === 'silent').length;
  return [
    {
      id: 'node-many-not-ready',
      subject,
      // If the only worker is lost, its cause explains this too.
      ...(facts.notReady === 1 && { dependsOn: named.map(({ name }) => name) }),
      severity: mostly ? 'critical' : 'warning',
      proof: 'indirect',
      summary:
        workersLost > 0
          ? `No worker is Ready: ${number(facts.notReady)} of ${number(facts.total)} nodes are NotReady.${shared}`
          : `${number(facts.notReady)} of ${number(facts.total)} nodes are NotReady, which points at something that they share.${shared}`,
      evidence: [
        `Of the ${number(named.length)} reported one by one, ${number(silent)} are known to be silent.`,
      ],
      next:
        'Check what they share before any one node: the address at which kubelets reach the API, ' +
        "a zone's network, the CNI, a rollout, or certificates issued on one day.",
    },
  ];
}
