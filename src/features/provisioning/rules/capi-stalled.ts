import type { CapiObject } from '../observations.ts';
import { duration, iso, list, plural } from '../../../core/format.ts';
import type { Detection, Proof } from '../../../core/rule.ts';
import { machinesAmong, unhealthyConditions, wordsOf } from './capi-objects.ts';
import type { CapiObjects } from './capi-objects.ts';
import { haltEvidence, quoteConditions } from './capi-quotes.ts';
import type { Layer } from './capi-machine-stop.ts';
import { unschedulable } from './capi-walk.ts';
import type { Halt } from './capi-walk.ts';
import { some } from './words.ts';

/** What is wrong at each layer, and what to do. */
const advice: Record<Layer | 'waiting' | 'unschedulable' | 'blind', [string, string]> = {
  'cluster-infrastructure': [
    "the cluster's infrastructure is not ready",
    "Read the infrastructure provider's log. No Machine can start before this is done.",
  ],
  creation: [
    'a Machine was never created',
    "Read the controller's log for `Reconciler error`, and check that the controller runs: a Machine that does not exist has no status to look at.",
  ],
  bootstrap: [
    'there is no bootstrap data',
    "Read the bootstrap provider's log, and check that the Secrets which the config names exist.",
  ],
  infrastructure: [
    'the infrastructure is not ready',
    "Read the infrastructure provider's log, and look at the VM on its platform.",
  ],
  unschedulable: [
    'the VM cannot be scheduled',
    'Free or add capacity where the VMs run, or ask for less in a new infrastructure template. The message names what is short.',
  ],
  join: [
    'the infrastructure is ready but no Node has joined',
    "Read cloud-init's output and the kubelet's log on the machine. If the Node does exist, check that it has the Machine's providerID.",
  ],
  cni: [
    'the Node has joined but has no CNI',
    'Install a CNI in the workload cluster. Cluster API installs none: Running means joined, not Ready.',
  ],
  'node-ready': [
    'the Node has joined but is not known to be Ready',
    "Read the Node's Ready condition in the workload cluster. In a new cluster, check first that a CNI is installed.",
  ],
  deletion: [
    'deletion has not finished',
    'Look at what the condition names: a drain that a PodDisruptionBudget blocks, a volume, a hook or the provider. Do not remove finalizers.',
  ],
  rollout: [
    'its rollout is blocked',
    'Fix what the condition names: the control plane replaces no Machine until etcd and every component are healthy. ' +
      'Do not delete a Machine to move it on.',
  ],
  blind: [
    'its rollout stands still',
    'Add its Machines, which show whether a new one does not start or an old one does not go: `kubectl get kubeadmcontrolplanes,machines -A -o yaml`.',
  ],
  health: [
    'etcd, a component or a Machine fails its check',
    'Look at etcd and the static pods on the Machine that the condition names, or that is not ready. Do not delete a Machine while etcd is unhealthy.',
  ],
  waiting: [
    "it waits for the control plane or the cluster's infrastructure",
    'Workers wait by design, so look at the control plane: `clusterctl describe cluster NAME --show-conditions all`.',
  ],
};

function quoted({ conditions }: Halt): string {
  const message = conditions.find((found) => found.message)?.message;
  return message ? ` ("${message.slice(0, 200)}")` : '';
}

function extent(subject: string, halt: Halt, alike: CapiObject[]): string {
  const { kind, current, desired } = halt.object;
  if (halt.layer === 'health')
    return quoted(halt) || ` (${halt.object.ready ?? '?'} of ${desired ?? '?'} ready)`;
  if (kind !== 'Machine') return desired === null ? quoted(halt) : ` (${current ?? 0} of ${desired} exist)`;
  const count = machinesAmong(alike);
  return count === 1 && subject.startsWith('Machine ') ? '' : ` on ${plural(count, 'Machine')}`;
}

function rolloutState(halt: Halt): string {
  const { current, desired, upToDate } = halt.object;
  if (desired === null) return quoted(halt);
  const updated = upToDate === null ? '' : `, ${upToDate} up to date`;
  return ` at ${plural(current ?? 0, 'Machine')} for ${desired} wanted${updated}${quoted(halt)}`;
}

function adviceFor({ waiting, layer, isBlind }: Halt, words: string): [problem: string, next: string] {
  if (isBlind) return advice.blind;
  if (waiting) return advice.waiting;
  return layer === 'infrastructure' && unschedulable.test(words) ? advice.unschedulable : advice[layer];
}

function proofOf({ state, layer, hasError, object, conditions }: Halt, words: string): Proof {
  if (state !== 'stalled') return 'unconfirmed';
  if (hasError) return 'confirmed';
  // With no counts or no status to go by, the input may simply have ended too early.
  if (layer === 'creation' && (object.desired === null || conditions.length === 0)) return 'unconfirmed';
  return words.includes('is blocked because') ? 'confirmed' : 'indirect';
}

function stalledPhrase({ state, layer, forMs, since }: Halt): string {
  if (layer === 'health') return 'is not healthy';
  if (state === 'stalled' && forMs) return `has been stalled for ${duration(forMs)}`;
  const stalled = state === 'stalled' ? 'has been stalled' : 'may have been stalled';
  return since === null ? stalled : `${stalled} since ${iso(since)}`;
}

/** One finding for all that is stalled below one MachineDeployment or control plane. The earliest layer leads. */
export function stalledFinding(subject: string, halts: [Halt, ...Halt[]], objects: CapiObjects): Detection {
  const lead = halts.find(({ state, waiting }) => state === 'stalled' && !waiting) ?? halts[0];
  const { object, layer, waiting, conditions, behind, errors } = lead;
  const words = [
    wordsOf([...conditions, ...unhealthyConditions(behind)]),
    ...errors.map((it) => it.message),
  ].join(' ');
  const [problem, next] = adviceFor(lead, words);
  const proven = lead.state === 'stalled';
  const alike = halts.filter((halt) => halt.layer === layer).map((halt) => halt.object);
  const others = halts.filter((halt) => halt !== lead).map((halt) => `${halt.object.name} (${halt.layer})`);
  const counts = layer === 'rollout' ? rolloutState(lead) : extent(subject, lead, alike);
  const controlPlane = waiting ? objects.controlPlaneOf(object) : undefined;
  return {
    id: 'capi-machine-stalled',
    subject,
    hosts: [],
    severity: proven || lead.hasError ? 'warning' : 'info',
    proof: proofOf(lead, words),
    size: waiting ? 0 : 1,
    summary: `${subject} ${stalledPhrase(lead)}: ${problem}${counts}.`,
    evidence: [
      ...haltEvidence(lead, objects),
      ...quoteConditions([[controlPlane, unhealthyConditions(controlPlane)]]),
      others.length > 0 && `Also stopped: ${list(some(others, 5))}`,
      !proven &&
        'The file does not say when it was taken. If that was within minutes of this time, it shows ordinary provisioning.',
    ],
    next,
  };
}
