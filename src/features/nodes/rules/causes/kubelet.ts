import { bytes, iso, list } from '../../../../core/format.ts';
import { quoted, type Sign } from '../../../../core/log-signs.ts';
import type { NodeCase } from '../cases.ts';
import { isLost } from '../state.ts';
import { condition, fromStatus, isReporting, runs, signOf } from './cause.ts';
import type { Cause, CauseFinder } from './cause.ts';

/** A kubelet that fails is `activating` or `failed`. Only a stop, or a boot that left it out, makes it `inactive`. */
export const kubeletStopped: CauseFinder = (node) => {
  const unit = node.host?.kubeletUnit;
  // k3s and RKE2 run their own, whatever an old unit says.
  if (unit?.active !== 'inactive' || runs(node, 'kubelet', 'k3s') !== false) return undefined;
  const unmask = unit.enabled === 'masked' ? '`systemctl unmask kubelet` and ' : '';
  return {
    id: 'node-kubelet-stopped',
    proof: 'confirmed',
    summary: `The kubelet on ${node.name} is stopped.`,
    evidence: [
      `Its systemd unit is inactive and ${unit.enabled}, and no kubelet process is running.`,
      unit.enabled !== 'enabled' && 'It does not start at boot.',
    ],
    next: `Unless somebody is working on ${node.name}, run ${unmask}\`systemctl enable --now kubelet\` there.`,
  };
};

/** The error with which the kubelet exits, when no more specific cause is known. */
export const kubeletFails: CauseFinder = (node, context) => {
  const sign = signOf(node, ['kubelet-failed']);
  const active = node.host?.kubeletUnit?.active;
  if (!sign || isReporting(node, context) || (active !== 'activating' && active !== 'failed'))
    return undefined;
  return {
    id: 'node-kubelet-stopped',
    proof: 'confirmed',
    summary: `The kubelet on ${node.name} ends with an error each time it starts.`,
    evidence: [...quoted(sign), `Its systemd unit is ${active}.`],
    next: 'Fix what that line names, and restart the kubelet.',
  };
};

export const swapOn: CauseFinder = (node, context) => {
  const sign = signOf(node, ['swap']);
  const { swaps, bootSwaps, kubelet } = node.host ?? {};
  if (isReporting(node, context) || swaps?.length === 0) return undefined;
  const wouldRefuse = swaps && kubelet?.failSwapOn && runs(node, 'kubelet') === false;
  if (!sign && !wouldRefuse) return undefined;
  return {
    id: 'node-swap-on',
    proof: sign ? 'confirmed' : 'unconfirmed',
    summary: `Swap is on on ${node.name}, so the kubelet refuses to start.`,
    evidence: [
      ...quoted(sign),
      swaps && `In use as swap: ${list(swaps)}.`,
      !sign && 'The kubelet is not running, and its config does not set failSwapOn to false.',
      bootSwaps &&
        (bootSwaps.length > 0
          ? `/etc/fstab turns on ${list(bootSwaps)} at every boot.`
          : '/etc/fstab turns on no swap: it was started by hand, by a systemd swap unit or by zram, or fstab was edited without `swapoff`.'),
    ],
    next: 'Run `swapoff -a`, take swap out of /etc/fstab so that it stays off, and restart the kubelet.',
  };
};

const alignDrivers =
  "Set both to systemd (the kubelet's cgroupDriver; containerd's SystemdCgroup or CRI-O's cgroup_manager), then restart the runtime and the kubelet.";

export const cgroupMismatch: CauseFinder = (node) => {
  const sign = signOf(node, ['cgroup-v1', 'cgroup-driver']);
  if (!sign) return undefined;
  const v1 = sign.name === 'cgroup-v1';
  return {
    id: 'node-cgroup-mismatch',
    proof: 'confirmed',
    summary: v1
      ? `${node.name} uses cgroup v1, on which its kubelet refuses to run.`
      : `The kubelet and the container runtime on ${node.name} use different cgroup drivers.`,
    evidence: [...quoted(sign), !v1 && differingDrivers(node)],
    next: v1
      ? "Boot the host with cgroup v2, or set failCgroupV1 to false in the kubelet's config."
      : alignDrivers,
  };
};

/** Only a last resort: a recent kubelet asks the runtime for its driver, and ignores its own setting. */
export const cgroupConfigsDiffer: CauseFinder = (node) => {
  const drivers = differingDrivers(node);
  if (!drivers || !runs(node, 'kubelet') || node.status?.ready !== 'False') return undefined;
  return {
    id: 'node-cgroup-mismatch',
    proof: 'unconfirmed',
    summary: `The kubelet and containerd on ${node.name} are configured with different cgroup drivers.`,
    evidence: [drivers],
    next: alignDrivers,
  };
};

function differingDrivers({ host }: NodeCase): string | undefined {
  const own = host?.kubelet?.cgroupDriver;
  const systemd = host?.runtimeConfig?.systemdCgroup;
  if (!own || typeof systemd !== 'boolean' || systemd === (own === 'systemd')) return undefined;
  return `The kubelet's cgroupDriver is ${own}, and containerd's SystemdCgroup is ${String(systemd)}.`;
}

/** What the CNI folder holds, if it was read, and the advice that follows from that. */
function cniConfig({
  name,
  host,
}: NodeCase): Pick<Cause, 'summary' | 'next'> & { folder: string | undefined } {
  const cni = host?.cni;
  if (cni && cni.configs.length > 0) {
    return {
      summary: `${name} has no usable CNI config, so its pods get no network.`,
      folder: `${cni.dir} holds ${list(cni.configs)}, but the runtime has loaded none.`,
      next: "Look for the reason in the runtime's log: the first config by name does not parse, or the runtime reads another folder.",
    };
  }
  return {
    summary: `${name} has no CNI config, so its pods get no network.`,
    folder: cni ? `${cni.dir} holds no config.` : undefined,
    next:
      "See why the CNI's DaemonSet pod has not written it: `kubectl get pods -A -o wide --field-selector spec.nodeName=NODE`. " +
      'If there is no such pod, install a CNI.',
  };
}

function lastedMs(sign: Sign | undefined): number {
  return (sign?.lastAt ?? 0) - (sign?.firstAt ?? 0);
}

export const cniMissing: CauseFinder = (node, { past, limits }) => {
  const reported = condition(
    node,
    /cni plugin not initialized|no CNI configuration file|cni config uninitialized/i,
  );
  // The runtime logs it once and never logs its end, so the kubelet's log decides where there is one.
  const log = node.log?.logs.includes('kubelet') ? 'kubelet' : 'runtime';
  const sign = past ? signOf(node, ['cni'], log) : undefined;
  if (!reported && !sign) return undefined;
  const sure =
    reported !== undefined || lastedMs(sign) >= limits.nodeStartSeconds * 1000 || isLost(node.state);
  const { summary, folder, next } = cniConfig(node);
  return {
    id: 'node-cni-missing',
    proof: sure ? 'confirmed' : 'unconfirmed',
    summary,
    evidence: [
      reported,
      ...quoted(sign),
      folder,
      !sure &&
        'A node that has just joined says the same until its CNI pod has started; the log ends before that.',
    ],
    next,
  };
};

function diskCondition({ status }: NodeCase): string | undefined {
  if (!status?.diskPressure) return undefined;
  const { since } = status.diskPressure;
  return fromStatus(status, since ? `DiskPressure is True since ${iso(since)}.` : 'DiskPressure is True.');
}

export const diskPressure: CauseFinder = (node, { past }) => {
  const reported = diskCondition(node);
  const sign = signOf(node, ['disk-pressure']);
  if (!reported && (!past || !sign)) return undefined;
  return {
    id: 'node-disk-pressure',
    proof: reported ? 'confirmed' : 'unconfirmed',
    summary: `${node.name} is short of disk space or inodes, so its kubelet evicts pods and takes no new ones.`,
    evidence: [
      reported,
      ...quoted(sign),
      !reported && 'The kubelet does not log the end of disk pressure; `kubectl describe node` shows it.',
      ...(node.host?.disks ?? []).map(
        ({ path, freeBytes, totalBytes }) => `${path}: ${bytes(freeBytes)} of ${bytes(totalBytes)} free.`,
      ),
    ],
    next: 'Find what fills the disk (`df -h`, `df -i`, `du -xh -d2 /var`) and free it. The condition clears five minutes later.',
  };
};
