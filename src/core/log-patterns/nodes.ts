// Phrases are plain lower-case text, so that `grep -iF` on a host selects what the reader will match.

import type { LogPattern } from './pattern.ts';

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

// prettier-ignore
const signatures = [
  { name: 'swap', log: 'kubelet', finding: 'node-swap-on',
    says: ['running with swap on is not supported'],
    endedBy: ['kubelet-started', ...back] },
  { name: 'identity', log: 'kubelet', finding: 'node-certificate-mismatch',
    says: ['is not allowed to modify node', 'cannot get resource', 'cannot update resource'],
    confirm: (text: string) => identitiesIn(text.toLowerCase()) !== null,
    endedBy: back },
  { name: 'certificate-expired', log: 'kubelet', finding: 'node-certificate-expired',
    says: [
      'bootstrap client certificate',
      'current certificate is expired',
      'currently active client certificate has',
    ],
    and: ['expired'],
    // The serving certificate's manager uses the same words, and its expiry does not stop a heartbeat.
    unless: ['kubelet-serving'],
    endedBy: back },
  { name: 'inotify-instances', log: 'kubelet', finding: 'node-inotify-exhausted',
    says: ['fsnotify watcher', 'inotify_init', 'new watcher'],
    and: ['too many open files'],
    endedBy: ['runtime-starting', 'cri-serving', 'kubelet-running'] },
  { name: 'inotify-watches', log: 'kubelet', finding: 'node-inotify-exhausted',
    says: ['inotify_add_watch', 'failed to watch cni conf dir', 'failed to add watch on'],
    and: ['no space left on device'],
    endedBy: ['runtime-starting', 'cri-serving', 'kubelet-running'] },
  { name: 'config-invalid', log: 'runtime', finding: 'node-runtime-config-invalid',
    says: [
      'failed to load toml',
      'failed to unmarshal toml',
      'containerd: (',
      'invalid plugin key uri',
      'invalid disabled plugin uri',
    ],
    unless: ['hosts.toml'],
    // A row and a column, and not the time that `restart containerd` took.
    confirm: (text: string) => !/containerd: \((?!\d+, )/.test(text),
    endedBy: ['runtime-booted'] },
  { name: 'cri-failed', log: 'runtime', finding: 'node-cri-unavailable',
    says: ['failed to load plugin'],
    // containerd 2 names the plugin after the error, where a host cuts the line.
    and: ['io.containerd.grpc.v1.cri', 'io.containerd.cri.v1', 'unable to load cri'],
    endedBy: ['runtime-starting'] },
  { name: 'cri-unknown', log: 'kubelet', finding: 'node-cri-unavailable',
    says: ['unknown service runtime.v1'],
    endedBy: ['kubelet-started', 'ready'],
    quietSeconds: 90 },
  { name: 'runtime-down', log: 'kubelet', finding: 'node-cri-unavailable',
    says: ['container runtime is down', 'containerd.sock: connect:', 'crio.sock: connect:'],
    // cAdvisor tries every runtime's socket at each start.
    unless: ['container factory'],
    endedBy: ['kubelet-started', 'ready'],
    quietSeconds: 90 },
  { name: 'pleg', log: 'kubelet', finding: 'node-pleg-stuck',
    says: ['pleg was last seen active'],
    endedBy: ['kubelet-started', 'ready'],
    quietSeconds: 90 },
  { name: 'cni', log: 'kubelet', finding: 'node-cni-missing',
    says: ['cni plugin not initialized', 'no cni configuration file in', 'cni config uninitialized'],
    endedBy: ['kubelet-started', 'ready', 'cri-serving'],
    quietSeconds: 30 },
  { name: 'cgroup-driver', log: 'kubelet', finding: 'node-cgroup-mismatch',
    says: ['kubelet cgroup driver', 'expected cgroupspath to be of format', 'cri-o configured with'],
    and: ['is different from', 'for systemd cgroups', 'slice as parent'],
    endedBy: ['kubelet-running', 'cri-serving'],
    quietSeconds: 90 },
  { name: 'cgroup-v1', log: 'kubelet', finding: 'node-cgroup-mismatch',
    says: ['configured to not run on a host using cgroup v1'],
    endedBy: ['kubelet-started', ...back] },
  { name: 'disk-pressure', log: 'kubelet', finding: 'node-disk-pressure',
    says: ['evictionthresholdmet', 'attempting to reclaim', 'nodehasdiskpressure'],
    // The same words are used for memory and process IDs.
    unless: ['memory', 'pids'],
    endedBy: ['kubelet-started', 'disk-recovered'],
    quietSeconds: 90 },
  { name: 'unauthorized', log: 'kubelet', finding: 'node-certificate-mismatch',
    ...heartbeat,
    and: ['unauthorized'],
    endedBy: back,
    quietSeconds: 40 },
  { name: 'no-route', log: 'kubelet', finding: 'node-network-lost',
    ...heartbeat,
    and: ['no route to host', 'network is unreachable'],
    endedBy: back,
    quietSeconds: 40 },
  { name: 'api-timeout', log: 'kubelet', finding: 'node-api-unreachable',
    ...heartbeat,
    and: ['i/o timeout', 'client.timeout exceeded', 'context deadline exceeded', 'client connection lost'],
    endedBy: back,
    quietSeconds: 40 },
  { name: 'api-refused', log: 'kubelet', finding: 'node-api-unreachable',
    ...heartbeat,
    and: ['connection refused'],
    endedBy: back,
    quietSeconds: 40 },
  { name: 'kubelet-failed', log: 'kubelet', finding: 'node-not-ready',
    says: ['failed to run kubelet', 'failed to load kubelet config file', 'failed to start containermanager'],
    endedBy: ['kubelet-running', ...back] },
] as const satisfies readonly LogPattern[];
export type SignName = (typeof signatures)[number]['name'];

export const nodePatterns: readonly LogPattern[] = [
  ...signatures,
  ...Object.entries(milestones).map(([name, says]) => ({
    name,
    log: 'kubelet',
    says,
    healthy: back.includes(name),
  })),
];

/** Only lines with one of these leave a node. */
export const phrases: readonly string[] = [...new Set(nodePatterns.flatMap(({ says }) => says))];

/**
 * The part of an error about containerd's config that is safe to repeat. What follows it can quote the config,
 * which holds registry passwords. Valid both in JavaScript and for `sed -E`.
 */
export const configError = [
  'failed to (load|unmarshal) TOML:?( from)?( [A-Za-z0-9_./-]+[.]toml:)?( failed to unmarshal TOML:?)?' +
    '( at row [0-9]+ column [0-9]+:)?( [(][0-9]+, [0-9]+[)]:)?( toml:)?' +
    '( duplicated tables| table [A-Za-z0-9_.-]+ already exists| parsing error' +
    '| invalid (plugin key|disabled plugin|required plugin) URI| unsupported config version .[0-9]+.' +
    '| expected containerd config version equal to or less than .[0-9]+., got .[0-9]+.)?',
  'containerd: [(][0-9]+, [0-9]+[)]',
  'invalid (plugin key|disabled plugin) URI',
  'invalid (plugin|cri image) config',
  'Can.t convert',
].join('|');
