// Phrases are plain lower-case text, so that `grep -iF` on a host selects what the reader will match.

import { loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

export type LogName = 'kubelet' | 'runtime';

/** Lines that show a program getting past a point at which it may have failed before. */
const milestones = {
  'kubelet-started': ['started kubelet'],
  // Comes after cAdvisor and the container manager, either of which can still end a started kubelet.
  'kubelet-running': ['starting kubelet plugin manager'],
  registered: ['successfully registered node', 'node was previously registered'],
  ready: ['just became ready', 'nodeready'],
  'disk-recovered': ['nodehasnodiskpressure', 'able to reduce resource pressure'],
  // Not "successfully booted", which containerd also prints after its CRI plugin has failed.
  'runtime-starting': ['starting containerd', 'starting cri-o'],
  'runtime-booted': ['containerd successfully booted'],
  'cri-serving': ['start streaming server', 'found cni network', 'returns sandbox id'],
};

/** The node that a kubelet acts as, and the node that its certificate names, if a refusal shows them to differ. */
export function identitiesIn(text: string): { node: string; certificate: string } | null {
  const { node, certificate } =
    (
      /node "(?<certificate>[\w.-]{1,253})" is not allowed to modify node "(?<node>[\w.-]{1,253})"/i.exec(
        text,
      ) ??
      // Refusals about secrets and config maps are ordinary, so only a node's own objects count.
      /(?:nodes|leases)[a-z0-9.]{0,30} "(?<node>[\w.-]{1,253})" is forbidden: user "system:node:(?<certificate>[\w.-]{1,253})"/i.exec(
        text,
      )
    )?.groups ?? {};
  return node && certificate && node !== certificate ? { node, certificate } : null;
}

const heartbeat = {
  says: [
    'unable to register node',
    'failed to ensure lease',
    'failed to update lease',
    'error updating node status',
  ],
  // API servers and controllers renew leases of their own, in the same words.
  unless: ['leaderelection', 'namespaces/kube-system/leases'],
};
const back = ['registered', 'ready'];

const shown: Record<string, LogPattern['shows']> = {
  'kubelet-started': 'start',
  'runtime-starting': 'start',
  registered: 'health',
  ready: 'health',
};

const signatures = [
  {
    name: 'swap',
    says: ['running with swap on is not supported'],
    finding: 'node-swap-on',
    endedBy: ['kubelet-started', ...back],
  },
  {
    name: 'identity',
    says: ['is not allowed to modify node', 'cannot get resource', 'cannot update resource'],
    matches: (text: string) => identitiesIn(text.toLowerCase()) !== null,
    finding: 'node-certificate-mismatch',
    endedBy: back,
  },
  {
    name: 'certificate-expired',
    says: [
      'bootstrap client certificate',
      'current certificate is expired',
      'currently active client certificate has',
    ],
    and: ['expired'],
    // The serving certificate's manager uses the same words, and its expiry does not stop a heartbeat.
    unless: ['kubelet-serving'],
    finding: 'node-certificate-expired',
    endedBy: back,
  },
  {
    name: 'inotify-instances',
    says: ['fsnotify watcher', 'inotify_init', 'new watcher'],
    and: ['too many open files'],
    finding: 'node-inotify-exhausted',
    endedBy: ['runtime-starting', 'cri-serving', 'kubelet-running'],
  },
  {
    name: 'inotify-watches',
    says: ['inotify_add_watch', 'failed to watch cni conf dir', 'failed to add watch on'],
    and: ['no space left on device'],
    finding: 'node-inotify-exhausted',
    endedBy: ['runtime-starting', 'cri-serving', 'kubelet-running'],
  },
  {
    name: 'config-invalid',
    says: [
      'failed to load toml',
      'failed to unmarshal toml',
      'containerd: (',
      'invalid plugin key uri',
      'invalid disabled plugin uri',
    ],
    unless: ['hosts.toml'],
    // A row and a column, and not the time that `restart containerd` took.
    matches: (text: string) => !/containerd: \((?!\d+, )/.test(text),
    finding: 'node-runtime-config-invalid',
    endedBy: ['runtime-booted'],
    from: ['runtime'],
  },
  {
    name: 'cri-failed',
    says: ['failed to load plugin'],
    // containerd 2 names the plugin after the error, where a host cuts the line.
    and: ['io.containerd.grpc.v1.cri', 'io.containerd.cri.v1', 'unable to load cri'],
    finding: 'node-cri-unavailable',
    endedBy: ['runtime-starting'],
    from: ['runtime'],
  },
  {
    name: 'cri-unknown',
    says: ['unknown service runtime.v1'],
    finding: 'node-cri-unavailable',
    quietSeconds: 90,
    endedBy: ['kubelet-started', 'ready'],
  },
  {
    name: 'runtime-down',
    says: ['container runtime is down', 'containerd.sock: connect:', 'crio.sock: connect:'],
    // cAdvisor tries every runtime's socket at each start, and k3s waits for the one that it has just started.
    unless: ['container factory', 'waiting for containerd startup'],
    finding: 'node-cri-unavailable',
    quietSeconds: 90,
    endedBy: ['kubelet-started', 'ready'],
  },
  {
    name: 'pleg',
    says: ['pleg was last seen active'],
    finding: 'node-pleg-stuck',
    quietSeconds: 90,
    endedBy: ['kubelet-started', 'ready'],
  },
  {
    name: 'cni',
    says: ['cni plugin not initialized', 'no cni configuration file in', 'cni config uninitialized'],
    finding: 'node-cni-missing',
    quietSeconds: 30,
    endedBy: ['kubelet-started', 'ready', 'cri-serving'],
  },
  {
    name: 'cgroup-driver',
    says: ['kubelet cgroup driver', 'expected cgroupspath to be of format', 'cri-o configured with'],
    and: ['is different from', 'for systemd cgroups', 'slice as parent'],
    finding: 'node-cgroup-mismatch',
    quietSeconds: 90,
    endedBy: ['kubelet-running', 'cri-serving'],
  },
  {
    name: 'cgroup-v1',
    says: ['configured to not run on a host using cgroup v1'],
    finding: 'node-cgroup-mismatch',
    endedBy: ['kubelet-started', ...back],
  },
  {
    name: 'disk-pressure',
    says: ['evictionthresholdmet', 'attempting to reclaim', 'nodehasdiskpressure'],
    // The same words are used for memory and process IDs.
    unless: ['memory', 'pids'],
    finding: 'node-disk-pressure',
    quietSeconds: 90,
    endedBy: ['kubelet-started', 'disk-recovered'],
  },
  {
    name: 'unauthorized',
    ...heartbeat,
    and: ['unauthorized'],
    finding: 'node-certificate-mismatch',
    quietSeconds: 40,
    endedBy: back,
  },
  {
    name: 'no-route',
    ...heartbeat,
    and: ['no route to host', 'network is unreachable'],
    finding: 'node-network-lost',
    quietSeconds: 40,
    endedBy: back,
  },
  {
    name: 'api-timeout',
    ...heartbeat,
    and: ['i/o timeout', 'client.timeout exceeded', 'context deadline exceeded', 'client connection lost'],
    finding: 'node-api-unreachable',
    quietSeconds: 40,
    endedBy: back,
  },
  {
    name: 'api-refused',
    ...heartbeat,
    and: ['connection refused'],
    finding: 'node-api-unreachable',
    quietSeconds: 40,
    endedBy: back,
  },
  {
    name: 'kubelet-failed',
    says: ['failed to run kubelet', 'failed to load kubelet config file', 'failed to start containermanager'],
    finding: 'node-not-ready',
    endedBy: ['kubelet-running', ...back],
  },
] as const satisfies readonly (Omit<LogPattern, 'from'> & Partial<LogPattern>)[];
export type SignName = (typeof signatures)[number]['name'];

/** The rules of this feature weigh these. */
export const nodePatterns = loggedBy(
  ['kubelet', 'runtime'],
  [
    ...signatures,
    ...Object.entries(milestones).map(([name, says]) => ({
      name,
      says,
      captures: name === 'registered' ? [/node="(?<node>[\w.-]+)"/] : [],
      shows: shown[name],
    })),
  ],
);

/** Only lines with one of these leave a node. */
export const phrases: readonly string[] = [...new Set(nodePatterns.flatMap(({ says }) => says))];
