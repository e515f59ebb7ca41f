import type { Detection, Rule } from '../../../core/rule.ts';
import type { Value } from '../../../core/observation.ts';
import { list, number } from '../../../core/format.ts';
import { nodeCases } from './cases.ts';
import type { NodeCase } from './cases.ts';
import { runs } from './causes/cause.ts';
import { causeOf } from './causes/causes.ts';
import { describe, flawOf, rancherRenewal } from './causes/certificate.ts';
import { isLost } from './state.ts';

interface Drift {
  /** Completes "On NODE, ...". */
  what: string;
  evidence: string;
  next: string;
}

/** The kernel's default. The default for watches depends on the memory size, so only a sysctl file can tell it. */
const defaultInotifyInstances = 128;

export const bootState: Rule = (situation) =>
  nodeCases(situation.evidence, situation.limits).flatMap((node): Detection[] => {
    const { name, host } = node;
    if (!host) return [];
    const isCause = (id: string): boolean =>
      isLost(node.state) && causeOf(node, { ...situation, sharedTrouble: false })?.id === id;
    const drifts = [
      ...(isCause('node-swap-on') ? [] : swapDrift(node, host)),
      ...host.sysctls.flatMap((sysctl) => sysctlDrift(node, sysctl)),
      ...(isCause('node-runtime-config-invalid') ? [] : configDrift(node)),
      ...(node.status?.ready === 'Unknown' ? [] : certificateDrift(node, situation.now)),
    ];
    if (drifts.length === 0) return [];
    return [
      {
        id: 'node-fix-not-persistent',
        subject: name,
        hosts: [name],
        severity: 'warning',
        proof: 'no-effect',
        summary: `On ${name}, ${list(drifts.map(({ what }) => what))}.`,
        evidence: drifts.map((drift) => drift.evidence),
        next: drifts.map(({ next }) => next).join(' '),
      },
    ];
  });

function swapDrift(node: NodeCase, { swaps, bootSwaps, kubelet }: Value<'node-host'>): Drift[] {
  if (!kubelet?.failSwapOn || !swaps) return [];
  if (swaps.length > 0 && runs(node, 'kubelet')) {
    return [
      {
        what: 'swap is on, so the kubelet will refuse its next start',
        evidence: `In use as swap: ${list(swaps)}. The kubelet checks only when it starts.`,
        next: 'Run `swapoff -a`, and keep swap out of /etc/fstab.',
      },
    ];
  }
  if (swaps.length > 0 || !bootSwaps?.length) return [];
  return [
    {
      what: 'swap is off now but returns at the next boot',
      evidence: `/proc/swaps is empty, and /etc/fstab turns on ${list(bootSwaps)}.`,
      next: 'Take swap out of /etc/fstab.',
    },
  ];
}

function sysctlDrift(
  { log }: NodeCase,
  { key, running, boot }: Value<'node-host'>['sysctls'][number],
): Drift[] {
  // Provisioning tools raise limits without a file too, so that counts only on a node that did run out.
  const ranOut =
    key.endsWith('instances') && log?.signs.some(({ name, ended }) => name === 'inotify-instances' && ended);
  const atBoot = boot?.value ?? (ranOut ? Math.min(running, defaultInotifyInstances) : running);
  if (atBoot === running) return [];
  const source = boot
    ? `${boot.file} sets ${number(atBoot)}`
    : `no sysctl file sets it, so a boot gives ${number(atBoot)} unless something else raises it`;
  const evidence = `${key} is ${number(running)} now, and ${source}.`;
  // For all of these keys, more is what a node needs.
  return [
    running > atBoot
      ? {
          what: `${key} will not survive a reboot`,
          evidence,
          next: `Set ${key} = ${running} in ${boot?.file ?? 'a file under /etc/sysctl.d'}.`,
        }
      : { what: `the new ${key} has not taken effect`, evidence, next: 'Run `sysctl --system`.' },
  ];
}

function configDrift(node: NodeCase): Drift[] {
  const error = node.host?.runtimeConfig?.error;
  if (!error || !runs(node, 'containerd') || runs(node, 'k3s')) return [];
  return [
    {
      what: 'containerd runs, but its config no longer parses',
      evidence: `containerd config dump: ${error}`,
      next: 'Fix /etc/containerd/config.toml before containerd next restarts.',
    },
  ];
}

function certificateDrift({ certificates, name }: NodeCase, now: number): Drift[] {
  const current = certificates?.clientCertificates.find(({ use }) => use === 'current');
  const flaw = current && !rancherRenewal(current) && flawOf(current, name, now);
  // The node reports, so its own CA file is more likely to be wrong than its certificate.
  if (!flaw || (flaw === 'authority' && certificates?.checkedAgainst !== 'cluster')) return [];
  return [
    {
      what: 'the kubelet will load a wrong client certificate at its next start',
      evidence: describe(current, name, now),
      next: 'Point kubelet-client-current.pem at a certificate that is right for this node.',
    },
  ];
}
