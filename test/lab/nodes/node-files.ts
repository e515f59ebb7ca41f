import { stringify } from 'yaml';
import { busyboxImage } from './image.ts';

export const paths = {
  containerdConfig: '/etc/containerd/config.toml',
  cniConfig: '/etc/cni/net.d/10-lab.conflist',
  kubeletConfig: '/var/lib/kubelet/config.yaml',
  kubeconfig: '/etc/kubernetes/kubelet.conf',
  pki: '/var/lib/kubelet/pki',
  clientCertificate: '/var/lib/kubelet/pki/kubelet-client-current.pem',
  manifests: '/etc/kubernetes/manifests',
  ca: '/etc/kubernetes/pki/ca.crt',
};

// The three switches leave out what a nested runtime may not be allowed to do.
export const containerdConfig = `version = 2
disabled_plugins = ["io.containerd.snapshotter.v1.aufs"]

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${busyboxImage}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"
  conf_dir = "/etc/cni/net.d"
`;

/** Pods get addresses, but no route to other nodes. */
export const cniConfig = (subnet: string): string =>
  JSON.stringify({
    cniVersion: '0.4.0',
    name: 'lab',
    plugins: [{ type: 'ptp', ipam: { type: 'host-local', subnet } }],
  });

export const kubeletConfig = (overrides: object = {}): string =>
  stringify({
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: { x509: { clientCAFile: paths.ca } },
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    staticPodPath: paths.manifests,
    rotateCertificates: true,
    // The rest keeps it to its own host: no systemd, no cgroup tree of its own, no sysctls, no iptables.
    cgroupDriver: 'cgroupfs',
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    oomScoreAdj: 0,
    makeIPTablesUtilChains: false,
    protectKernelDefaults: true,
    // A node sees the whole machine's memory, which says nothing about the node.
    evictionHard: { 'nodefs.available': '10%' },
    evictionPressureTransitionPeriod: '5s',
    // Five times the usual pace, so that a test sees a change of condition sooner.
    nodeStatusUpdateFrequency: '2s',
    nodeStatusReportFrequency: '5m',
    // A mirror pod that could not be made while the API server was starting waits for the next sync.
    syncFrequency: '3s',
    ...overrides,
  });
