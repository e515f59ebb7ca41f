import { podLogOrigin } from '../../parse/pod-log.ts';
import type { Origin } from '../../parse/reader.ts';
import { oneOf, sequence } from '../../parse/regex.ts';

const hidden = /(?:^|\/)(?:\.[^./]|__MACOSX\/)/;
const credentialName = oneOf(
  /secrets?(?:\.(?:ya?ml|json)$|\/)/,
  /[\w.-]*(?:kubeconfig|talosconfig|token|passwd|shadow)$/,
  /(?:id_[a-z\d]+|(?:super-)?admin\.conf|(?:k3s|rke2)\.yaml)$/,
  /[^/]*\.(?:key|pem|p12|pfx|jks|env)$/,
);
const credentials = sequence([/(?:^|\/)/, credentialName], 'i');

/** etcd's data, profiles and certificates. Any other binary file may hold a log, and counts as lost. */
const holdsNoText =
  /(?:\.(?:db|wal|snap|pprof|prof|der|pyc|so)(?:\.gz)?|(?:^|\/)(?:snap\/db|wal\/\d+\.tmp|[wb]tmp|lastlog|faillog))$/;

const podLogs = [
  // The kubelet's own folders, which sosreport and Rancher's collector copy.
  /(?:^|\/)(?<namespace>[a-z\d-]+)_(?<pod>[a-z\d.-]+)_[\da-f-]{32,36}\/(?<container>[^/]+)\/\d+\.log[^/]*$/,
  /(?:^|\/)(?<pod>[a-z\d.-]+)_(?<namespace>[a-z\d-]+)_(?<container>[a-z\d-]+)-[\da-f]{64}\.log$/,
  // must-gather.
  /(?:^|\/)namespaces\/(?<namespace>[^/]+)\/pods\/(?<pod>[^/]+)\/(?<container>[^/]+)\/[^/]+\/logs\//,
  // troubleshoot.sh.
  /(?:^|\/)cluster-resources\/pods\/logs\/(?<namespace>[^/]+)\/(?<pod>[^/]+)\/(?<container>[^/]+?)(?:-previous)?\.log$/,
  // Rancher's collector.
  /\/podlogs\/(?<namespace>kube-system|cattle-[a-z-]*?system)-(?<pod>[^/]+?)(?:-previous)?$/,
];

interface Layout {
  /** The part of a path that tells the collector. */
  root: RegExp;
  /** What follows it, for the files that are about the root's host. */
  ofHost?: RegExp;
  /** The same for those about the cluster, or about the host that they name. All others are passed over. */
  others?: RegExp;
}

const layouts: Record<string, Layout> = {
  rancher: {
    root: sequence([
      /(?:^|\/)(?<host>[\w.-]+)-\d{4}-\d\d-\d\d_\d\d_\d\d_\d\d\//,
      /(?=(?:system(?:info|logs)|networking|journald|etcd|rke2?|k3s|kubeadm|docker|rancher)\/)/,
    ]),
    ofHost: oneOf(
      /^journald\//,
      /^systeminfo\/(?:free[mh]?|ps|dmesg)$/,
      /^etcd\/(?:endpoint|member|alarm|etcd-metrics-(?<endpoint>[^/]+)\.txt$)/,
      /^\w+\/(?:containerd\.log$|crictl\/psa$|(?:agent|server)-logs\/)/,
      /^\w+\/containerlogs\/(?:etcd|kubelet|kube-(?:apiserver|controller-manager|scheduler))$/,
    ),
    others: /^\w+\/kubectl\/(?:nodes(?:describe|\.json)?|pods|apiservices|poddescribe\/kube-system)$/,
  },
  sosreport: {
    root: /(?:^|\/)sosreport-(?<host>[\w.-]+?)(?:-\d{6,})?-\d{4}-\d\d-\d\d-[a-z]{7}\//,
    ofHost:
      /^(?:proc\/meminfo$|sos_commands\/(?:etcd\/[^/]*etcdctl|process\/ps_auxwww$|(?:etcd|kubernetes|openshift|crio|containerd)\/journalctl))/,
    others: /^sos_commands\/(?:kubernetes|openshift)\/(?:[^/]+\/)?[^/]*_get_[^/]*(?:nodes|\.metrics)$/,
  },
  mustGather: {
    root: oneOf(
      /(?:^|\/)(?:[\w-]+-sha256-[\da-f]{64}|inspect\.local\.\d+)\//,
      // The image's folder may have been renamed, or left out.
      /(?:^|\/)must-gather[\w.-]*\/(?=(?:namespaces|nodes|monitoring|network_logs|ingress_controllers)\/)/,
      /(?:^|\/)(?=etcd_info\/\w+\.json$|host_service_logs\/(?:masters|workers|windows)\/)/,
      /(?:^|\/)(?=(?:insights-data|pod_network_connectivity_check)\/)/,
      /(?:^|\/)(?=static-pods\/kube-apiserver\/[^/]+-(?:startup|termination)\.log)/,
      /(?:^|\/)(?=cluster-scoped-resources\/|audit_logs\/kube-apiserver\/[^/]+-audit[^/]*$)/,
      /(?:^|\/)(?=namespaces\/openshift-[\w-]+\/[\w.]+\/.+\.yaml$)/,
    ),
    others: oneOf(
      /^etcd_info\/(?:endpoint|member)/,
      /^host_service_logs\/\w+\/(?:kubelet|crio)_/,
      /^cluster-scoped-resources\/(?:core\/nodes|apiregistration\.k8s\.io)\//,
      /^namespaces\/openshift-(?:etcd|kube-(?:apiserver|controller-manager|scheduler))\/core\/pods\.yaml$/,
      /^audit_logs\/kube-apiserver\/(?<host>[^/]+?)-audit[^/]*$/,
    ),
  },
  troubleshoot: {
    root: /(?:^|\/)cluster-resources\/(?=custom-resources\/|.*\.json$)/,
    others: /^(?:nodes\.json|(?:pods|leases)\/kube-(?:system|node-lease)\.json)$/,
  },
  talos: {
    root: sequence([
      /(?:^|\/)(?<host>[\w.:-]+)\//,
      oneOf(
        /(?=service-logs\/(?:[\w-]+\.state|(?:etcd|kubelet|cri|containerd|ext-[\w-]+)\.log)$)/,
        /(?=service-logs\/(?:dashboard|apid|machined|trustd|udevd|syslogd|auditd|registryd)\.log$)/,
        /(?=kubernetes-logs\/[\w-]+\/|(?:talosR|r)esources\/[\w.]+\.(?:talos|cosi|sidero)\.dev\.yaml$)/,
        /(?=(?:dmesg|controller-runtime)\.log$|dependencies\.dot$)/,
      ),
    ]),
    ofHost: oneOf(
      /^service-logs\/(?:(?:etcd|kubelet|cri)\.(?:log|state)|machined\.log)$/,
      /^kubernetes-logs\/kube-system\/kube-(?:apiserver|controller-manager|scheduler)(?:-exited)?\.log$/,
      /^(?:controller-runtime|dmesg)\.log$/,
    ),
  },
};

export const noOrigin: Origin = { command: null, host: null };

/** Files of a folder or an archive that are never opened. `name` is the path within it. */
export function isIrrelevant(name: string): boolean {
  return hidden.test(name) || credentials.test(name) || holdsNoText.test(name);
}

/** What a support collector's path says about a file. Null if it is not about the control plane. */
export function originOf(path: string): Origin | null {
  for (const pattern of podLogs) {
    const { namespace, pod, container } = pattern.exec(path)?.groups ?? {};
    if (namespace && pod) return podLogOrigin(namespace, pod, container);
  }
  for (const layout of Object.values(layouts)) {
    const found = layout.root.exec(path);
    if (found) return originIn(layout, path.slice(found.index + found[0].length), found.groups?.host ?? null);
  }
  return noOrigin;
}

function originIn({ ofHost, others }: Layout, path: string, host: string | null): Origin | null {
  const own = ofHost?.exec(path);
  const endpoint = own?.groups?.endpoint;
  if (own) return { command: endpoint ? `curl https://${endpoint}/metrics` : null, host };
  const other = others?.exec(path);
  return other ? { command: null, host: other.groups?.host ?? null } : null;
}
