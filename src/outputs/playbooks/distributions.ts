import { distributions } from '../../core/config/distributions.ts';
import type { KnownDistribution } from '../../core/config/distributions.ts';
import { playbook } from '../report/playbooks.ts';
import type { Playbook } from '../report/playbooks.ts';

// Playbooks are written for kubeadm. This is how the other distributions say the same.

type Rewrite = [RegExp, string];

interface Way {
  title: string;
  dataDir: string;
  /** The units that hold the kubelet and containerd, where these have none of their own. */
  units?: { master: string; worker: string };
  rewrites: Rewrite[];
  /** What only kubeadm has. A command that holds it after the rewrites does not apply. */
  lacks?: RegExp;
}

/** Without pods, the log and the state of these components are those of a unit. */
function inUnit(
  components: string,
  unit: string,
  log = `journalctl -u ${unit} --no-pager -n 200`,
): Rewrite[] {
  const name = `(?<name>${components})`;
  const status = `systemctl status ${unit} --no-pager`;
  return [
    [new RegExp(`crictl logs .*container.name=${name}\\)"`, 'g'), log],
    [new RegExp(`kubectl -n kube-system logs "${name}-\\$NODE".*`, 'g'), log],
    [new RegExp(`kubectl -n kube-system get pods -l '?component(?:=| in \\()${name}.*`, 'g'), status],
    [new RegExp(`crictl ps -a --name '${name}.*`, 'g'), status],
    [new RegExp(`crictl stop .*container.name=${name}\\)"`, 'g'), `systemctl restart ${unit}`],
  ];
}

function metricsOverTls(cacert: string, cert: string, key: string): Rewrite {
  const flags = `--cacert ${cacert} --cert ${cert} --key ${key}`.replaceAll('{hostname}', '"$(hostname)"');
  return [/curl -s http:\/\/127\.0\.0\.1:2381/g, `curl -s ${flags} https://127.0.0.1:2379`];
}

const components = 'etcd|kube-apiserver|kube-controller-manager|kube-scheduler';
const nodeLogs = /journalctl(?: -b)? -u kubelet -u containerd/g;
const kubeletLog = /journalctl(?: -b)? -u kubelet/g;
const runtimeLog = /journalctl(?: -b)? -u containerd/g;
const restartNode: Rewrite = [
  /systemctl restart(?: containerd| kubelet)+/g,
  'systemctl restart "$NODE_UNIT"',
];
const kubeadmOnly =
  /kubeadm |\/etc\/kubernetes\/|\/etc\/containerd\/|\/var\/lib\/kubelet\/(?:pki|config)|containerd config/;

function rancher(name: 'k3s' | 'rke2'): Rewrite[] {
  const agent = `/var/lib/rancher/${name}/agent`;
  const runtime = `${agent}/containerd/containerd.log`;
  const [own, kubelet] = [`journalctl -b -u "$NODE_UNIT"`, `${agent}/logs/kubelet.log`];
  const bin = '/var/lib/rancher/rke2/bin';
  const k3s = name === 'k3s';
  return [
    [nodeLogs, k3s ? own : `cat ${kubelet} ${runtime}`],
    [kubeletLog, k3s ? own : `tail -n 200 ${kubelet}`],
    [runtimeLog, `cat ${runtime}`],
    restartNode,
    [/kubeadm certs check-expiration/g, `${name} certificate check`],
    [/-in \/var\/lib\/kubelet\/pki\/kubelet-client-current\.pem/g, `-in ${agent}/client-kubelet.crt`],
    [/\/etc\/kubernetes\/kubelet\.conf/g, `${agent}/kubelet.kubeconfig`],
    [/(?<=disabled_plugins )\/etc\/containerd/g, `${agent}/etc/containerd`],
    [/\/etc\/cni\/net\.d/g, k3s ? `${agent}/etc/cni/net.d /etc/cni/net.d` : '$&'],
    [/\/var\/lib\/containerd/g, `${agent}/containerd`],
    [/\bcrictl(?= )/g, k3s ? 'k3s crictl' : `${bin}/crictl -c ${agent}/etc/crictl.yaml`],
    [/\bctr(?= )/g, k3s ? 'k3s ctr' : `${bin}/ctr -a /run/k3s/containerd/containerd.sock`],
  ];
}

const { kubeadm, kubespray, rke2, k3s } = distributions;
const k0s = '/var/lib/k0s';

export const ways: Record<KnownDistribution, Way> = {
  kubeadm: { title: 'kubeadm', dataDir: kubeadm.dataDir, rewrites: [] },
  kubespray: {
    title: 'kubespray',
    dataDir: kubespray.dataDir,
    rewrites: [...inUnit('etcd', 'etcd'), metricsOverTls(kubespray.cacert, kubespray.cert, kubespray.key)],
  },
  rke2: {
    title: 'RKE2',
    dataDir: rke2.dataDir,
    units: { master: 'rke2-server', worker: 'rke2-agent' },
    rewrites: rancher('rke2'),
    lacks: kubeadmOnly,
  },
  k3s: {
    title: 'k3s',
    dataDir: k3s.dataDir,
    units: { master: 'k3s', worker: 'k3s-agent' },
    rewrites: [
      ...inUnit(components, 'k3s'),
      [/pgrep -xo etcd/g, 'pgrep -xo k3s-server'],
      [/pgrep -a kube-apiserver/g, "journalctl -u k3s -n 1 -g 'Running kube-apiserver'"],
      ...rancher('k3s'),
    ],
    lacks: kubeadmOnly,
  },
  k0s: {
    title: 'k0s',
    dataDir: `${k0s}/etcd`,
    units: { master: 'k0scontroller', worker: 'k0sworker' },
    rewrites: [
      ...inUnit(
        components,
        'k0scontroller',
        'journalctl -u k0scontroller --no-pager -n 200 -g component=$<name>',
      ),
      metricsOverTls(
        `${k0s}/pki/etcd/ca.crt`,
        `${k0s}/pki/apiserver-etcd-client.crt`,
        `${k0s}/pki/apiserver-etcd-client.key`,
      ),
      // Every member advertises 127.0.0.1, so --cluster would show the local one three times.
      [/(?<=etcdctl endpoint \w+) --cluster/g, ''],
      ...[nodeLogs, kubeletLog, runtimeLog].map((log): Rewrite => [log, 'journalctl -b -u "$NODE_UNIT"']),
      restartNode,
      [/\/etc\/kubernetes\/kubelet\.conf/g, `${k0s}/kubelet.conf`],
      [/\/etc\/kubernetes\/pki/g, `${k0s}/pki`],
      [/\/var\/lib\/(?<folder>kubelet(?!\/config)|containerd)/g, `${k0s}/$<folder>`],
      [/(?<=disabled_plugins )\/etc\/containerd\/config/g, '/etc/k0s/containerd'],
      [/\bcrictl(?= )/g, 'crictl -r unix:///run/k0s/containerd.sock'],
      [/\bctr(?= )/g, 'k0s ctr'],
    ],
    lacks: kubeadmOnly,
  },
};

const titles = Object.values(ways).map(({ title }) => title);
/** A part of a playbook under a heading such as `### On k3s`. */
const ownSection = new RegExp(`(^### On (?:${titles.join('|')})\\n[^]*?(?=^##))`, 'm');
const code = /^(?<indent> *)```sh\n(?<block>[^]*?)\n *```$|^ *```[^]*?```$|`(?<span>[^`\n]+)`/gm;

/** The shell function in the playbook on etcdctl. */
function etcdctlOn({ title }: Way): string {
  const own = playbook('etcdctl')?.body.split(`### On ${title}\n`)[1] ?? '';
  return /```sh\n(?<block>[^]*?)\n```/.exec(own)?.groups?.block ?? '';
}

function rewritten(text: string, { rewrites, lacks }: Way): string | undefined {
  const result = rewrites.reduce((sofar, [from, to]) => sofar.replace(from, to), text);
  return lacks?.test(result) ? undefined : result;
}

function adapt(markdown: string, way: Way): string {
  return markdown.replace(code, (whole, indent: string, block?: string, span?: string) => {
    if (span !== undefined) return `\`${rewritten(span, way) ?? span}\``;
    if (block === undefined) return whole;
    const own = rewritten(block, way);
    if (own === undefined)
      return `${indent}**This is kubeadm's way. It differs on ${way.title}.**\n\n${whole}`;
    const prelude = /^ *etcdctl /m.test(own) ? `${etcdctlOn(way).replace(/^/gm, indent)}\n` : '';
    const alone = way === ways.k0s && /etcdctl endpoint \w+ --cluster/.test(block);
    const remark = alone ? `\n\n${indent}On k0s this asks one member, so run it on each controller.` : '';
    return `${indent}\`\`\`sh\n${prelude}${own}\n${indent}\`\`\`${remark}`;
  });
}

/** The playbook with that distribution's commands. Each block that calls etcdctl first defines it. */
export function onDistribution(book: Playbook, distribution: KnownDistribution | null): Playbook {
  if (!distribution) return book;
  const way = ways[distribution];
  const parts = book.body.split(ownSection).map((part, index) => {
    if (index % 2 === 0) return adapt(part, way);
    return part.startsWith(`### On ${way.title}\n`) ? part : '';
  });
  return { ...book, body: parts.join('') };
}
