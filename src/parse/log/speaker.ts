import type { LogEntry } from '../log-entry.ts';
import type { Line } from '../reader.ts';
import type { Program } from './pattern.ts';
import { oneOf } from '../regex.ts';

/** An add-on or a workload. Its lines may support a finding, but never raise one. */
export const bystander = 'bystander';

/** Who writes one stream of lines, as far as its unit, command or path says. */
export interface Speaker {
  /** Undefined if only the lines themselves can tell. */
  program?: Program | typeof bystander | undefined;
  /** As the input calls it. */
  name?: string | undefined;
  /** From a static pod's name. */
  host?: string | undefined;
  /** The name is a file's or a command's, so other programs' lines may be among its own. */
  isGuess?: boolean;
  /** A command that is neither one of the cluster's programs nor shows a log. */
  isOtherTool?: true;
}

const names: [Program, RegExp][] = [
  ['etcd', /^etcd(?![a-z]|-(?:operator|backup|defrag|snapshot))/],
  ['kube-apiserver', /^kube-apiserver(?!-(?:operator|proxy))/],
  ['kube-controller-manager', /^kube-controller(?!-manager-operator)/],
  ['kube-scheduler', /^(?:openshift-)?kube-scheduler(?!-operator|-guard)/],
  ['kubelet', /^kube(?:let|nswrapper)(?!-(?:csr|serving|rubber))/],
  ['runtime', /^(?:containerd|cri-?o|(?:cri-)?dockerd|(?:cri|docker)(?:\.|$))/],
  ['k3s', /^(?:k3s|rke2|k0s|microk8s)(?!-(?:ingress|coredns|canal|metrics|snapshot))/],
  ['systemd', /^systemd$/],
  ['kernel', /^(?:kernel|dmesg)\b/],
  ['talos', /^(?:talos|machined)\b/],
  ['kubeadm', /^kubeadm\b/],
  ['minikube', /^(?:minikube\b|last start$)/],
  ['kubectl', /^(?:kubectl|k|oc)$/],
];

const addOn =
  /^(?:coredns|cilium|calico|flannel|kindnet|kube-(?:proxy|flannel|vip)|metrics-server|storage-provisioner|ingress-nginx)/;

/** Source files that only one program has. */
const callers: [Program, RegExp][] = [
  ['kube-apiserver', /^(?:httplog|writers|dispatcher|storage_\w+|apf_\w+|cacher|compact|finisher|wrap)\.go/],
  [
    'kube-apiserver',
    /^(?:\w*available_controller|handler_proxy|genericapiserver|hooks|cidrallocator|authentication)\.go/,
  ],
  ['kube-controller-manager', /^(?:controllermanager|garbagecollector|replica_set|resource_quota_\w+)\.go/],
  ['kube-controller-manager', /^(?:node_lifecycle|namespace)_controller\.go/],
  ['kube-scheduler', /^(?:schedule_one|scheduler)\.go/],
  ['kubelet', /^(?:kubelet\w*|kuberuntime_\w+|pod_workers|remote_runtime|pod_startup_latency_tracker)\.go/],
  ['kubelet', /^(?:(?:cpu|memory|topology|volume|status|plugin|eviction)_manager|reconciler_common)\.go/],
  ['kubectl', /^(?:loader|memcache|cached_discovery)\.go/],
  ['minikube', /^(?:out|ssh_runner|cli_runner|api_server|system_pods)\.go/],
];

/** Lines in no log format that only one program prints. */
const openings: [Speaker['program'], RegExp][] = [
  ['talos', /^\[talos\] /],
  ['kubeadm', /^\[(?:init|preflight|certs|kubeconfig|control-plane|kubelet-\w+|upgrade[\w/]*)\] /],
  ['minikube', /^\S+ +minikube v\d\S* on /],
  [bystander, /^\[[A-Z]+\] plugin\//],
];

const runtimeWords =
  /io\.containerd\.|starting containerd|containerd successfully|CRI-O|PodSandbox|(?:Start|Create)Container|PullImage|shim disconnected/;

const staticPod =
  /^(?:openshift-)?(?:etcd|kube-(?:apiserver|controller-manager|scheduler))-(?!\d+$|operator)(?<host>[a-z\d][a-z\d.-]*)$/;
const takesValue = /^(?:-[ncleu]|--(?:namespace|container|context|kubeconfig|nodes|tail|since))$/;

/** The program that a unit, a pod, a container or a service is named after. */
export function programNamed(name: string | undefined): Program | undefined {
  const lower = name?.toLowerCase().replace(/^snap\./, '') ?? '';
  return names.find(([, pattern]) => pattern.test(lower))?.[0];
}

function named(name: string): Speaker {
  const isAddOn = addOn.test(name);
  return {
    name,
    program: isAddOn ? bystander : programNamed(name),
    host: staticPod.exec(name)?.groups?.host,
  };
}

/** What follows `logs`, without options. */
function containerIn(words: string[]): string | undefined {
  const rest = words.slice(words.indexOf('logs') + 1);
  const name = rest.find((word, index) => !word.startsWith('-') && !takesValue.test(rest[index - 1] ?? ''));
  return name && /^[\w./-]+$/.test(name) ? name.replace(/^.*\//, '') : undefined;
}

/** They print what other programs have logged, or ask the cluster. */
const logViewer = oneOf(
  /^(?:z?cat|tac|less|more|head|z?[ef]?grep|rg|sed|awk|jq|journalctl|systemctl|service|stern)$/,
  /^(?:ssh|pdsh|ansible\S*|talosctl|etcd[cu]tl|curl|openssl|for|watch)$/,
  // Sections of `minikube logs`.
  /^(?:describe|container)$/,
);
/** What stands before the tool: `sudo`, a variable, a folder, or the `k3s` of `k3s kubectl`. */
const beforeTool =
  /^(?:sudo (?:-\w+ )*|time |[A-Z_]+=\S* )*(?:\S*\/)?(?:(?:k3s|k0s|microk8s|minikube)[ .](?=kubectl|crictl|ctr))?/;

function ofTool(tool: string): Speaker | undefined {
  if (programNamed(tool)) return { ...named(tool), isGuess: true };
  const isOther = /^[a-z][\w.-]*$/.test(tool) && !logViewer.test(tool);
  return isOther ? { name: tool, isGuess: true, isOtherTool: true } : undefined;
}

function ofCommand(command: string): Speaker | undefined {
  const words = command.replace(beforeTool, '').split(/\s+/);
  const tool = words[0] ?? '';
  if (tool === 'tail') return ofFile(words.at(-1) ?? '');
  if (!words.includes('logs')) return ofTool(tool);
  const container = containerIn(words);
  if (!container) return undefined;
  const speaker = named(container);
  if (speaker.program) return speaker;
  // Only in Kubernetes is a name that planeprobe does not know sure to be another program's, and not an ID.
  const isPod = (tool === 'logs' && words.length > 2) || programNamed(tool) === 'kubectl';
  return isPod ? { ...speaker, program: bystander } : undefined;
}

function ofFile(path: string): Speaker {
  const name = path.replace(/^.*\/(?:kube-system[_-])?|(?:-previous|-exited)?\.(?:log|txt|out)\b.*$/g, '');
  const { program, host } = named(name);
  // In `kube-apiserver-old.log` the rest is not a host. Nor is a file that is named after a tool its output.
  if (program === 'minikube' || program === 'kubeadm' || program === 'kubectl') return {};
  return { program, name, host: path.includes('kube-system') ? host : undefined, isGuess: true };
}

export function speakerOf({ unit, block }: Line): Speaker {
  const outer = ofCommand(block.command ?? '') ?? ofFile(block.file);
  if (unit === null) return (outer.program ?? outer.isOtherTool) ? outer : {};
  const own = unit.includes('/') ? ofFile(unit) : named(unit);
  if (own.program) return own;
  return outer.program && !outer.isGuess ? outer : { name: unit };
}

/** Who wrote a line, if the line itself shows it. */
export function programOfLine(text: string, entry: LogEntry | null): Speaker['program'] {
  if (!entry) return openings.find(([, opening]) => opening.test(text))?.[0];
  // An operator's log can quote any message.
  if (entry.message === 'Reconciler error' || entry.fields.has('reconcileID')) return bystander;
  if (entry.format === 'logfmt') return runtimeWords.test(text) ? 'runtime' : undefined;
  const file = entry.caller?.slice(entry.caller.lastIndexOf('/') + 1) ?? '';
  return callers.find(([, files]) => files.test(file))?.[0];
}
