import { loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const noNode = /(?:kubelet\.go:\d+\] |"Error getting node" err=")node "(?<group>[\w.-]+)" not found/;

/** What the rules of this feature do not weigh, and no probe reads. */
export const kubeletPatterns: LogPattern[] = loggedBy(
  ['kubelet'],
  [
    // While a master starts, its roles are missing for some seconds.
    {
      name: 'node-forbidden',
      says: ['Unable to register node', 'Failed to ensure lease', 'Error updating node status'],
      and: ['is forbidden'],
      captures: [/User "(?<user>[^"]{1,200})" cannot (?<verb>\w+) resource "(?<resource>[\w/]+)"/],
      finding: 'node-not-ready',
      weight: 'cause',
      atLeast: 5,
      routine: true,
      quietSeconds: 60,
      endedBy: ['registered', 'ready'],
      summary:
        'The kubelet[ on {host}] is forbidden to register or update its node[: its user {user} may not {verb} {resource}].',
      next: "Its certificate must name system:node:NAME and the group system:nodes. The API server's --authorization-mode must include Node.",
    },
    // Every kubelet says so until it has registered.
    {
      name: 'node-not-found',
      says: ['" not found'],
      matches: noNode,
      finding: 'node-not-ready',
      weight: 'hint',
      atLeast: 3,
      quietSeconds: 30,
      endedBy: ['registered', 'ready'],
      summary:
        'The kubelet does not find its node {group}: it has not reached the API server, or is registered under another name.',
      next: 'Add its lines about "register node", which say why.',
    },
    {
      name: 'runtime-times-out',
      says: ['from runtime service failed'],
      and: ['DeadlineExceeded'],
      unless: ['ExecSync'],
      finding: 'node-cri-unavailable',
      weight: 'hint',
      atLeast: 3,
      quietSeconds: 300,
      endedBy: ['ready'],
      summary: 'The container runtime[ on {host}] does not answer the kubelet in time.',
      next: "Add the runtime's log, and check the load on its disk.",
    },
  ],
);

/** What every kubelet and runtime logs of workloads. They come last, since they can quote an error of the cluster. */
export const workloadPatterns: LogPattern[] = loggedBy(
  ['kubelet', 'runtime'],
  [
    {
      name: 'pod-fails',
      says: ['Error syncing pod'],
      captures: [/pod="(?<group>[\w./-]+)"/, /with (?<why>[A-Z]\w+): /],
      finding: 'log-repeated-error',
      weight: 'note',
      atLeast: 3,
      routine: true,
      quietSeconds: 600,
      summary:
        'The pod[ {group}] does not start[ on {host}][: {why}]. That is no fault of the control plane.',
      next: 'Run `kubectl describe` on that pod.',
    },
    {
      name: 'pod-started',
      says: ['Observed pod startup duration', 'SyncLoop (PLEG)', 'VerifyControllerAttachedVolume started'],
      shows: 'health',
    },
    {
      name: 'workload-noise',
      says: [
        'PullImage',
        'Failed to pull image',
        'start failed in pod',
        'Nameserver limits',
        'code = NotFound',
        'No such container',
        'mirror pod',
        'MountVolume.SetUp failed',
        'Error preparing data for projected volume',
        "Couldn't get configMap",
        "Couldn't get secret",
        'ExecSync',
        'RemoveStaleState',
        'path does not exist, ignoring',
        'failed to get container status',
        'broken pipe',
        'Probe failed',
      ],
    },
  ],
);
