// What is on each host of the kubeadm lab before its first boot.
import { readFileSync, realpathSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import type { Host } from '../host.ts';
import type { Program } from '../programs/catalog.ts';
import { program } from '../programs/find.ts';
import type { HostLayout } from './host.ts';
import { imageFolder, imageRepository } from './images.ts';

export type Series = '1.33' | '1.34';
type Tool = 'kubeadm' | 'kubelet' | 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler';

export const tool = (name: Tool, series: Series): string =>
  program((series === '1.34' ? name : `${name}@${series}`) as Program);

const project = fileURLToPath(new URL('../../..', import.meta.url));
const file = (name: string): string => readFileSync(new URL(`files/${name}`, import.meta.url), 'utf8');
const vendorUnit = (name: string): string => `/lib/systemd/system/${name}.service`;

export const paths = {
  images: '/opt/lab/images',
  /** On ops: the built program. It is not on PATH, so that an install has to bring its own. */
  planeprobe: '/opt/lab/planeprobe',
  /** On ops: a config with every access, as root. */
  config: '/root/lab/planeprobe.yaml',
  /** On ops: the checkout. */
  project: '/opt/lab/project',
  manifests: '/etc/kubernetes/manifests',
  cniConfig: '/etc/cni/net.d/10-lab.conflist',
  containerdConfig: '/etc/containerd/config.toml',
};

function common(hosts: Host[], sshKey: string): HostLayout {
  const names = hosts.map(({ address, name }) => `${address} ${name}\n`).join('');
  return {
    mounts: { '/usr/local/bin/kubectl': program('kubectl') },
    files: {
      '/etc/hosts': `127.0.0.1 localhost\n${names}`,
      '/root/.ssh/authorized_keys': readFileSync(`${sshKey}.pub`, 'utf8'),
    },
    units: [vendorUnit('ssh')],
  };
}

export function opsLayout(hosts: Host[], sshKey: string): HostLayout {
  const { mounts, files, units } = common(hosts, sshKey);
  const built = relative(project, process.env.PLANEPROBE_UNDER_TEST ?? `${project}dist/planeprobe.js`);
  const servers = hosts
    .filter(({ name }) => name.startsWith('cp-'))
    .map(({ name, address }) => `  server ${name} ${address}:6443\n`);
  return {
    mounts: {
      ...mounts,
      [paths.project]: project,
      '/opt/lab/node': process.execPath,
      '/usr/local/bin/helm': program('helm'),
    },
    files: {
      ...files,
      [paths.planeprobe]: `#!/bin/sh\nexec /opt/lab/node ${paths.project}/${built} "$@"\n`,
      '/root/.ssh/id_ed25519': readFileSync(sshKey, 'utf8'),
      '/etc/haproxy/haproxy.cfg': file('haproxy.cfg') + servers.join(''),
    },
    units: [...units, vendorUnit('haproxy')],
  };
}

/** kubeadm and the kubelet of each series are in /opt/lab/SERIES. */
export function nodeLayout(node: Host, hosts: Host[], sshKey: string, series: Series[]): HostLayout {
  const { mounts, files, units } = common(hosts, sshKey);
  const tools = series.flatMap((one) =>
    [tool('kubeadm', one), tool('kubelet', one)].map((path) => [`/opt/lab/${one}/${basename(path)}`, path]),
  );
  const ipam = {
    type: 'host-local',
    subnet: `10.244.${node.address.split('.')[3]}.0/24`,
    routes: [{ dst: '0.0.0.0/0' }],
  };
  return {
    mounts: {
      ...mounts,
      ...(Object.fromEntries(tools) as object),
      [paths.images]: realpathSync(imageFolder),
    },
    files: {
      ...files,
      [paths.containerdConfig]: file('containerd.toml'),
      [paths.cniConfig]: JSON.stringify({
        cniVersion: '0.4.0',
        name: 'lab',
        plugins: [{ type: 'ptp', ipam }],
      }),
      '/etc/systemd/system/kubelet.service': file('kubelet.service'),
    },
    units: [...units, vendorUnit('containerd')],
  };
}

export interface ClusterSettings {
  version: string;
  etcdTag: string;
  endpoint: string;
  certificateKey: string;
  controllerManagerFlags: Record<string, string>;
}

/** kubeadm's defaults, but for the images and the add-ons, of which the lab has none. */
export function kubeadmConfig(settings: ClusterSettings): string {
  const apiVersion = 'kubeadm.k8s.io/v1beta4';
  const extraArgs = Object.entries(settings.controllerManagerFlags).map(([name, value]) => ({ name, value }));
  const documents = [
    { apiVersion, kind: 'InitConfiguration', certificateKey: settings.certificateKey },
    {
      apiVersion,
      kind: 'ClusterConfiguration',
      kubernetesVersion: settings.version,
      imageRepository,
      controlPlaneEndpoint: settings.endpoint,
      etcd: { local: { imageTag: settings.etcdTag } },
      controllerManager: { extraArgs },
      dns: { disabled: true },
      proxy: { disabled: true },
    },
    // A container may not lower its own score.
    { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', oomScoreAdj: 0 },
  ];
  return documents.map((document) => stringify(document)).join('---\n');
}
