export const isRoot = process.getuid?.() === 0;

/** Unpacked into the cache. With no suite, the machine's own release and any libraries it lacks. */
export interface AptSource {
  from: 'apt';
  packages: string[];
  suite?: string;
  /** Lab hosts call it by name, so root installs it instead. */
  onHosts?: boolean;
  /** A program that Debian has built to read a fixed folder of its package. */
  fixedPath?: { program: string; folder: string };
}

export type Source =
  | AptSource
  | { from: 'conda'; specs: string[] }
  /** Works only when really installed: it needs capabilities, plug-ins or fixed paths. */
  | { from: 'system'; packages: string[] };

export interface Entry {
  /** File names that the program goes by, since Debian renames some. */
  files: string[];
  source: Source;
  /** Programs of one bundle share a cache folder. */
  bundle: string;
  /** The one on PATH may be another build. */
  ignorePath?: boolean;
  /** No test uses it, so it is fetched only when a benchmark asks for it. */
  onDemand?: boolean;
  /** A copy counts only if it prints this. */
  version?: { args: string[]; pattern: RegExp };
}

function etcd(file: string, series: string, suite: string, patch = ''): Entry {
  return {
    files: [file],
    source: { from: 'apt', packages: ['etcd-server', 'etcd-client'], suite },
    bundle: `etcd-${suite}`,
    version: {
      args: [file === 'etcd' ? '--version' : 'version'],
      pattern: new RegExp(`version: ${series.replace('.', '\\.')}\\.${patch}`, 'i'),
    },
  };
}

function kubernetes(file: string, series: string): Entry {
  return {
    files: [file],
    source: {
      from: 'conda',
      specs: ['server', 'node', 'client'].map((part) => `kubernetes-${part}=${series}`),
    },
    bundle: `kubernetes-${series}`,
    version:
      file === 'kubectl'
        ? undefined
        : {
            args: [file === 'kubeadm' ? 'version' : '--version'],
            pattern: new RegExp(`v${series.replace('.', '\\.')}\\.`),
          },
    onDemand: series === '1.33',
  };
}

const unpacked = (name: string, ...files: string[]): Entry => ({
  files,
  source: { from: 'apt', packages: [name] },
  bundle: name,
});

const onHosts = (name: string, ...files: string[]): Entry => ({
  files,
  source: { from: 'apt', packages: [name], onHosts: true },
  bundle: name,
});

const installed = (name: string, ...files: string[]): Entry => ({
  files,
  source: { from: 'system', packages: [name] },
  bundle: name,
});

export const catalog = {
  etcd: etcd('etcd', '3.5', 'trixie'),
  etcdctl: etcd('etcdctl', '3.5', 'trixie'),
  etcdutl: etcd('etcdutl', '3.5', 'trixie'),
  // etcdutl first came with 3.5.
  'etcd@3.4': etcd('etcd', '3.4', 'bookworm'),
  'etcdctl@3.4': etcd('etcdctl', '3.4', 'bookworm'),
  'etcd@3.5-late': etcd('etcd', '3.5', 'forky', '[3-9]\\d'),
  'etcdctl@3.5-late': etcd('etcdctl', '3.5', 'forky', '[3-9]\\d'),
  'etcdutl@3.5-late': etcd('etcdutl', '3.5', 'forky', '[3-9]\\d'),

  kubectl: kubernetes('kubectl', '1.34'),
  'kube-apiserver': kubernetes('kube-apiserver', '1.34'),
  'kube-controller-manager': kubernetes('kube-controller-manager', '1.34'),
  'kube-scheduler': kubernetes('kube-scheduler', '1.34'),
  kubelet: kubernetes('kubelet', '1.34'),
  kubeadm: kubernetes('kubeadm', '1.34'),
  'kube-apiserver@1.33': kubernetes('kube-apiserver', '1.33'),
  'kube-controller-manager@1.33': kubernetes('kube-controller-manager', '1.33'),
  'kube-scheduler@1.33': kubernetes('kube-scheduler', '1.33'),
  'kubelet@1.33': kubernetes('kubelet', '1.33'),
  'kubeadm@1.33': kubernetes('kubeadm', '1.33'),
  'kube-apiserver@1.30': kubernetes('kube-apiserver', '1.30'),
  'kube-controller-manager@1.30': kubernetes('kube-controller-manager', '1.30'),
  'kube-scheduler@1.30': kubernetes('kube-scheduler', '1.30'),
  'kubelet@1.30': kubernetes('kubelet', '1.30'),

  'node@lts': {
    files: ['node'],
    source: { from: 'conda', specs: ['nodejs=26'] },
    bundle: 'node-26',
    version: { args: ['--version'], pattern: /^v26\./ },
  },

  helm: { files: ['helm'], source: { from: 'conda', specs: ['kubernetes-helm=4'] }, bundle: 'helm' },

  haproxy: onHosts('haproxy', 'haproxy'),
  // Run by root, it needs the account that its package adds.
  sshd: (isRoot ? installed : unpacked)('openssh-server', 'sshd'),
  ssh: onHosts('openssh-client', 'ssh'),
  'ssh-agent': unpacked('openssh-client', 'ssh-agent'),
  'ssh-add': unpacked('openssh-client', 'ssh-add'),
  'ssh-keygen': unpacked('openssh-client', 'ssh-keygen'),
  'sudo-rs': {
    files: ['sudo-rs'],
    source: { from: 'apt', packages: ['sudo-rs', 'libc6'], suite: 'trixie' },
    bundle: 'sudo-rs',
  },
  prometheus: unpacked('prometheus', 'prometheus'),
  'prometheus@3': {
    files: ['prometheus'],
    source: { from: 'apt', packages: ['prometheus'], suite: 'forky' },
    bundle: 'prometheus-forky',
    version: { args: ['--version'], pattern: /version 3\./ },
  },
  'victoria-metrics': {
    files: ['victoria-metrics'],
    source: { from: 'apt', packages: ['victoria-metrics'], suite: 'forky' },
    bundle: 'victoria-metrics-forky',
  },
  promtool: unpacked('prometheus', 'promtool'),
  alertmanager: {
    files: ['alertmanager', 'prometheus-alertmanager'],
    source: {
      from: 'apt',
      packages: ['prometheus-alertmanager'],
      fixedPath: { program: 'usr/bin/prometheus-alertmanager', folder: '/usr/share/prometheus/alertmanager' },
    },
    bundle: 'alertmanager',
  },
  node_exporter: unpacked('prometheus-node-exporter', 'node_exporter', 'prometheus-node-exporter'),
  blackbox_exporter: unpacked(
    'prometheus-blackbox-exporter',
    'blackbox_exporter',
    'prometheus-blackbox-exporter',
  ),
  iperf3: onHosts('iperf3', 'iperf3'),
  tinyproxy: unpacked('tinyproxy-bin', 'tinyproxy'),
  microsocks: unpacked('microsocks', 'microsocks'),
  shellcheck: unpacked('shellcheck', 'shellcheck'),
  openssl: onHosts('openssl', 'openssl'),
  curl: onHosts('curl', 'curl'),
  ps: onHosts('procps', 'ps'),
  jq: unpacked('jq', 'jq'),
  zip: unpacked('zip', 'zip'),
  xz: unpacked('xz-utils', 'xz'),
  busybox: { ...unpacked('busybox-static', 'busybox'), ignorePath: true },

  'ansible-playbook': installed('ansible-core', 'ansible-playbook'),
  buildah: installed('buildah', 'buildah'),
  chromium: installed('chromium', 'chromium', 'chromium-browser', 'google-chrome'),
  containerd: installed('containerd', 'containerd'),
  'cni-plugins': installed('containernetworking-plugins', '/usr/lib/cni/ptp'),
  dbus: installed('dbus', 'dbus-daemon'),
  iptables: installed('iptables', 'iptables'),
  ip: installed('iproute2', 'ip'),
  'mkfs.ext4': installed('e2fsprogs', 'mkfs.ext4'),
  nft: installed('nftables', 'nft'),
  ping: installed('iputils-ping', 'ping'),
  podman: installed('podman', 'podman'),
  runc: installed('runc', 'runc'),
  ss: installed('iproute2', 'ss'),
  sudo: installed('sudo', 'sudo'),
  systemd: installed('systemd', '/lib/systemd/systemd'),
  vde_switch: installed('vde-switch', 'vde_switch'),
  wirefilter: installed('vde-wirefilter', 'wirefilter'),
} satisfies Record<string, Entry>;

export type Program = keyof typeof catalog;

/** `3.5-late` is 3.5.30 or later, where Status needs a login once auth is on. */
export type EtcdVersion = '3.4' | '3.5' | '3.5-late';
export type KubernetesVersion = '1.30' | '1.34';
export type KubernetesProgram = 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler' | 'kubelet';

export const etcdProgram = (name: 'etcd' | 'etcdctl', version: EtcdVersion = '3.5'): Program =>
  version === '3.5' ? name : `${name}@${version}`;

export const kubernetesProgram = (name: KubernetesProgram, version: KubernetesVersion = '1.34'): Program =>
  version === '1.34' ? name : `${name}@${version}`;
