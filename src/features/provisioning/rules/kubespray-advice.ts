import { kubesprayStages } from '../observations.ts';
import type { KubesprayFailure, KubesprayRun, KubesprayStage } from '../observations.ts';

/** Each stage's name, and what a first install has built when it gets there. */
const stages: Record<KubesprayStage, [string, string]> = {
  inventory: ['inventory checks', 'nothing has been changed on the hosts'],
  bootstrap: ['bootstrap and facts', 'no part of Kubernetes is installed'],
  preinstall: ['preinstall', 'the hosts are bootstrapped, and no part of Kubernetes is installed'],
  runtime: ['runtime and downloads', 'the hosts are prepared; there is no etcd, kubelet or control plane'],
  etcd: [
    'etcd',
    'the container runtime and the downloads are in place; there is no kubelet or control plane',
  ],
  kubelet: [
    'kubelet',
    'the container runtime is in place, and etcd unless kubeadm manages it; there is no control plane',
  ],
  'control-plane': ['control plane', 'the kubelets are installed; no worker has joined and there is no CNI'],
  network: ['kubeadm and CNI', 'etcd and the control plane run; the CNI and the add-ons are not complete'],
  'add-ons': [
    'add-ons',
    'the nodes have joined and the CNI is installed; cluster DNS and other add-ons may be missing',
  ],
  'resolv-conf': ['resolv.conf', "the cluster is complete, except for the hosts' resolv.conf"],
};

export function stageName(stage: KubesprayStage): string {
  return stages[stage][0];
}

/** The other playbooks work on a cluster that exists, so their stage says nothing about what does. */
export function stageEvidence(run: KubesprayRun, stage: KubesprayStage | null): string | undefined {
  if (stage === null || run.playbook !== 'cluster' || run.checkMode) return undefined;
  const place = `${kubesprayStages.indexOf(stage) + 1} of ${kubesprayStages.length}`;
  return `Stage reached: ${stageName(stage)} (${place} in cluster.yml). On a first install, by then ${stages[stage][1]}`;
}

/** Since kubespray 2.30, a run on hosts where kubeadm has already run waits here, before it installs the CNI. */
export function isReadyWait(task: string): boolean {
  return /Wait for new control plane nodes to be Ready/i.test(task);
}

const fixes: Record<NonNullable<KubesprayFailure['signature']>, string> = {
  'usr-local-hidden':
    'Check with `findmnt -T /usr/local/share` whether a mount hides /usr/local. Fix the mount, or create /usr/local/share/ca-certificates on it.',
  'no-kubeconfig':
    'kubectl found no kubeconfig and fell back to localhost:8080, as it does when HOME is empty, such as under systemd. Set HOME=/root for the run.',
  'no-cni': 'No control plane node has a CNI, and this task comes before the stage that installs it.',
  'node-not-ready':
    'A control plane node is not Ready, and not because the whole cluster lacks a CNI. Find it with `kubectl get nodes` and fix it.',
  'ansible-version': "Install the Ansible version in this release's requirements.txt.",
  sudo: 'Give the user sudo without a password, or add --ask-become-pass.',
  'package-lock': 'Another package manager holds the lock, often unattended-upgrades. Wait for it to finish.',
};

/** The stages in which kubeadm may have run while there is no CNI yet. */
export function isBeforeCni(stage: KubesprayStage | null): boolean {
  return stage === 'control-plane' || stage === 'network';
}

function rerunOrReset({ playbook, firstInstall }: KubesprayRun, { stage }: KubesprayFailure): string {
  if (playbook === null) return 'Then run the playbook again.';
  if (playbook !== 'cluster')
    return 'Then run the same playbook again. Do not run cluster.yml or reset.yml in its place.';
  if (firstInstall && isBeforeCni(stage)) {
    return (
      'Then rerun cluster.yml. kubeadm has already run and there may be no CNI: ' +
      'from kubespray 2.30 on, the rerun then stops at "Wait for new control plane nodes to be Ready", ' +
      'and the new cluster needs reset.yml first.'
    );
  }
  // An excerpt of an upgrade looks just like one of cluster.yml, which would upgrade without draining.
  return 'Then run the same playbook again. This failure is no reason to run reset.yml.';
}

export function nextStep(run: KubesprayRun, failure: KubesprayFailure): string {
  const general = failure.unreachable
    ? `Restore SSH access to ${failure.host}.`
    : 'Fix what the message names.';
  return `${failure.signature ? fixes[failure.signature] : general} ${rerunOrReset(run, failure)}`;
}
