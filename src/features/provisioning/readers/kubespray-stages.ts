import { kubesprayStages } from '../observations.ts';
import type { KubesprayRun, KubesprayStage } from '../observations.ts';

// Before kubespray 2.23 most plays had no name, and a paste may start anywhere, so roles count as well as plays.
const plays: [RegExp, KubesprayStage][] = [
  [/^(?:Check Ansible version|Inventory setup and validation|Check inventory settings)$/i, 'inventory'],
  [/^Bootstrap hosts for Ansible$/i, 'bootstrap'],
  [/^Prepare for etcd install$/i, 'preinstall'],
  [/^Install etcd$/i, 'etcd'],
  [/^Install Kubernetes nodes$/i, 'kubelet'],
  [/^Install the control plane$/i, 'control-plane'],
  [/^Invoke kubeadm and install a CNI$/i, 'network'],
  [/^Install Kubernetes apps$/i, 'add-ons'],
  [/^Apply resolv\.conf changes/i, 'resolv-conf'],
];

const roles: [RegExp, KubesprayStage][] = [
  [/^(?:validate_inventory|dynamic_groups)$/, 'inventory'],
  [/^(?:bootstrap[-_]os|system_packages)$/, 'bootstrap'],
  [/^kubernetes\/preinstall$/, 'preinstall'],
  [/^(?:container-engine|download$)/, 'runtime'],
  [/^etcd$/, 'etcd'],
  [/^kubernetes\/node$/, 'kubelet'],
  [/^(?:kubernetes\/(?:control-plane|master|client)|kubernetes-apps\/cluster_roles)$/, 'control-plane'],
  [/^(?:kubernetes\/(?:kubeadm|node-label|node-taint)$|network_plugin|win_nodes)/, 'network'],
  [/^kubernetes-apps\/(?:common_crds|network_plugin)/, 'network'],
  [/^kubernetes-apps/, 'add-ons'],
];

const playbooks: [RegExp, KubesprayRun['playbook']][] = [
  [/^(?:Validate nodes for removal|Confirm node removal|Reset node$|remove[-_]node)/, 'remove-node'],
  [/^(?:Reset cluster|reset)$/, 'reset'],
  [/^(?:Recover (?:etcd|control plane)|recover_control_plane)/, 'recover'],
  [/^(?:Prepare nodes for upgrade|Handle upgrades to|Finally handle worker upgrades|upgrade\/)/, 'upgrade'],
  [/^Target only workers/, 'scale'],
];

function lookUp<T>(table: [RegExp, T][], name: string): T | null {
  return table.find(([pattern]) => pattern.test(name))?.[1] ?? null;
}

function rank(stage: KubesprayStage | null): number {
  return stage === null ? -1 : kubesprayStages.indexOf(stage);
}

/** A task is printed as `role : name`, and the role of an installed collection has the collection in front. */
function roleOf(task: string): string {
  return /^(?:kubernetes_sigs\.kubespray\.)?(?<role>\S+) : /.exec(task)?.groups?.role ?? '';
}

/** The stage once `task` has run. It never goes back, since late stages use `download` and `etcd` again. */
export function advance(stage: KubesprayStage | null, play: string, task: string): KubesprayStage | null {
  const byPlay = lookUp(plays, play);
  let byRole = lookUp(roles, roleOf(task));
  // preinstall runs Calico's checks, and itself runs a second time at the very end.
  if (byRole === 'network' && (stage === 'preinstall' || byPlay === 'preinstall')) byRole = null;
  if (byRole === 'preinstall' && stage === 'add-ons') byRole = 'resolv-conf';
  // Only this play spans two stages.
  const found = byPlay === null || (byPlay === 'preinstall' && byRole === 'runtime') ? byRole : byPlay;
  return rank(found) > rank(stage) ? found : stage;
}

/** Which of kubespray's other playbooks this play or task belongs to. They share their roles with cluster.yml. */
export function otherPlaybook(play: string, task: string): KubesprayRun['playbook'] {
  return lookUp(playbooks, play) ?? lookUp(playbooks, roleOf(task));
}
