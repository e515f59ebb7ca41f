import type { SignName } from '../../observations/nodes.ts';
import { duration, iso, list, number } from '../../text/format.ts';
import type { Draft, Rule, Situation } from '../rule.ts';
import { nodeCases } from './cases.ts';
import type { NodeCase } from './cases.ts';
import { quoted, runs, signOf } from './causes/cause.ts';
import type { Cause, Setting } from './causes/cause.ts';
import { causeOf } from './causes/causes.ts';
import { diskPressure } from './causes/kubelet.ts';
import { pingLine } from './causes/network.ts';
import { clockTime, unhealthyShare } from './eviction.ts';
import type { Eviction } from './eviction.ts';
import { nodeFacts } from './facts.ts';
import type { NodeFacts } from './facts.ts';
import { isLost } from './state.ts';

/** Any start or restart logs these for a moment, so once they have ended they are not worth a word. */
const startUpNoise: SignName[] = [
  'cni',
  'cri-unknown',
  'runtime-down',
  'api-refused',
  'api-timeout',
  'unauthorized',
  'kubelet-failed',
];

/** With no API server to hear them, all kubelets are silent, and what the cache says of them is old. */
export function controlPlaneIsDown({ round }: Situation, earlier: readonly Draft[]): boolean {
  const { apiServers } = round;
  const noneUp =
    apiServers.length > 0 && apiServers.every(({ state }) => state === 'down' || state === 'not-ready');
  return noneUp || earlier.some(({ id }) => id === 'etcd-no-quorum');
}

export const unwellNodes: Rule = {
  area: 'nodes',
  ids: [
    'node-not-ready',
    'node-many-not-ready',
    'node-network-lost',
    'node-api-unreachable',
    'node-swap-on',
    'node-certificate-mismatch',
    'node-certificate-expired',
    'node-cni-missing',
    'node-inotify-exhausted',
    'node-runtime-config-invalid',
    'node-cri-unavailable',
    'node-pleg-stuck',
    'node-cgroup-mismatch',
    'node-disk-pressure',
  ],
  run: (situation, earlier) => {
    const { evidence, limits, now, topology } = situation;
    const facts = nodeFacts(evidence, limits);
    const down = controlPlaneIsDown(situation, earlier);
    const unwellApi = earlier.some(({ id }) => /^(?:apiserver-(?:down|slow)|etcd-member-down)$/.test(id));
    const sharedTrouble = down || unwellApi || (facts !== null && isMostlyLost(facts));
    const setting: Setting = { live: topology.origin === 'live', now, limits, sharedTrouble };

    const drafts = nodeCases(evidence, limits).flatMap((node) => {
      const eviction = facts?.listed.find(({ name }) => name === node.name)?.eviction ?? null;
      return draftsFor(node, eviction, setting);
    });
    // A fault that was seen on the host itself stands, whatever the control plane does.
    if (down)
      return drafts.filter(
        ({ id, role }) => role !== 'symptom' && (role === 'cause' || id !== 'node-network-lost'),
      );
    return [...(facts ? many(facts) : []), ...drafts];
  },
};

function draftsFor(node: NodeCase, eviction: Eviction | null, setting: Setting): Draft[] {
  const { state, name } = node;
  if (state === 'recovered' || state === 'ready') return [];
  const lost = isLost(state);
  const sought = lost || !setting.live ? causeOf(node, setting) : undefined;
  // Waiting for the CNI or the runtime is what starting means.
  const cause =
    state === 'starting' && (sought?.id === 'node-cni-missing' || sought?.role === 'symptom')
      ? undefined
      : sought;
  const pressure = diskPressure(node, setting);
  const draft = (found: Cause): Draft => ({
    ...found,
    subject: name,
    severity: 'warning',
    hosts: [name],
    evidence: [
      ...found.evidence,
      node.assumedLog &&
        `${node.assumedLog} names no node, and was taken to be from the only one that is not Ready.`,
      !setting.live && node.signs.length > 0 && "It had not ended by the log's last line.",
    ].filter((line) => typeof line === 'string'),
  });
  const drafts = [cause, pressure].flatMap((found) => (found ? [draft(found)] : []));
  const failed = state === null && !cause && signOf(node, ['kubelet-failed']) !== undefined;
  if (lost || failed) drafts.push(draft(notReady(node, cause, eviction, setting)));
  if (drafts.length > 0 || setting.live) return drafts;

  const over = { ...node, signs: node.log?.signs.filter((sign) => !startUpNoise.includes(sign.name)) ?? [] };
  const past = causeOf(over, setting) ?? diskPressure(over, setting);
  if (!past) return [];
  const summary = `Over by the end of the log: ${past.summary}`;
  return [
    {
      ...draft(past),
      severity: 'info',
      role: 'incidental',
      summary,
      next: 'Nothing now. Check that the fix survives a reboot.',
    },
  ];
}

function notReady(
  node: NodeCase,
  cause: Cause | undefined,
  eviction: Eviction | null,
  { live, now }: Setting,
): Cause {
  const { name, status, host, hostMissing } = node;
  const age = (at: number): string => (live ? `${duration(now - at)} ago` : `at ${iso(at)}`);
  const silent = status?.ready === 'Unknown';
  const what = !status
    ? `The kubelet on ${name} fails to start`
    : silent
      ? `${name} is NotReady: its kubelet is silent`
      : `${name} is NotReady`;
  const clock =
    eviction?.clock === 'running' && eviction.nextAt
      ? `; pods are evicted from ${clockTime(eviction.nextAt)}`
      : '';
  const kubelet = runs(node, 'kubelet', 'k3s');
  const stateful =
    eviction?.pods?.filter(({ kind }) => kind === 'StatefulSet').map((it) => `${it.namespace}/${it.name}`) ??
    [];
  const where = status?.cite ? `${status.cite}: ` : '';
  return {
    id: 'node-not-ready',
    role: 'symptom',
    summary: `${what}${clock}.`,
    evidence: [
      status?.ready === 'NotReady'
        ? `${where}NotReady, which is how a table prints both False and Unknown.`
        : status &&
          `${where}Ready turned ${status.ready}${status.since === null ? '' : ` ${age(status.since)}`}: ${status.message ?? 'no message'}`,
      status?.leaseRenewedAt ? `Its lease was last renewed ${age(status.leaseRenewedAt)}.` : null,
      ...(cause ? [] : quoted(signOf(node, ['kubelet-failed']))),
      !cause &&
        kubelet !== undefined &&
        (kubelet ? 'A kubelet process is running.' : 'No kubelet process is running.'),
      !cause && hostMissing && `The host could not be inspected: ${hostMissing.detail}.`,
      !cause && pingLine(node),
      !cause &&
        silent &&
        !host &&
        'Swap, a wrong or expired certificate, a broken runtime and a lost network all look the same from the API server.',
      eviction?.because,
      silent &&
        stateful.length > 0 &&
        `StatefulSet pods do not move by themselves, even once evicted: ${list([...new Set(stateful)].slice(0, 5))}.`,
    ],
    next: cause?.next ?? nextWithoutCause(node, live),
  };
}

function nextWithoutCause({ status, host, hostMissing, log }: NodeCase, live: boolean): string {
  if (!status) return 'Mend what that line names, and restart the kubelet.';
  if (status.ready === 'NotReady' && !log)
    return "Add `kubectl get node NODE -o yaml` and the node's kubelet and containerd logs, and analyze again.";
  const read =
    'Read `journalctl -u kubelet -u containerd -b` on the node before any reboot or rejoin, which erases the evidence';
  if (!live) return `${read}, and analyze it.`;
  return host || hostMissing
    ? `${read}.`
    : `${read}. With SSH access, planeprobe looks there itself, a few nodes each round.`;
}

function isMostlyLost({ notReady: lost, total }: NodeFacts): boolean {
  return lost > 2 && lost / total >= unhealthyShare;
}

function many(facts: NodeFacts): Draft[] {
  const named = facts.listed.filter(({ state }) => isLost(state));
  const mostly = isMostlyLost(facts);
  if (!mostly && facts.notReady <= named.length) return [];
  const silent = named.filter(({ state }) => state === 'silent').length;
  return [
    {
      id: 'node-many-not-ready',
      subject: 'cluster',
      severity: mostly ? 'critical' : 'warning',
      role: 'symptom',
      weight: 90,
      summary: `${number(facts.notReady)} of ${number(facts.total)} nodes are NotReady, which points at something that they share.`,
      evidence: [
        `Of the ${number(named.length)} reported one by one, ${number(silent)} are known to be silent.`,
      ],
      next: "Check what they share before any one node: the address at which kubelets reach the API, a zone's network, the CNI, a rollout, or certificates issued on one day.",
    },
  ];
}
