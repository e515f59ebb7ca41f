// Why does this component not run? Each step of its start is asked in turn: host, kubelet, manifest, image, program.
import { lackIn } from '../../core/error-words.ts';
import { list } from '../../core/format.ts';
import type { Value } from '../../core/observation.ts';
import type { Detection } from '../../core/rule.ts';
import { matcherOf } from '../../parse/log/match.ts';
import { shortened } from '../../parse/log/quote.ts';
import { logPatterns } from '../patterns.ts';
import { described } from './observations.ts';
import type { Component } from './observations.ts';

export interface Stopped extends Value<'last-log'> {
  component: Component;
  host: string;
}

/** Without `at`, it lies in the component's own config. */
export interface Reason extends Pick<Detection, 'evidence' | 'next' | 'at'> {
  /** Follows "X does not start: ". */
  because: string;
}

const matchOf = matcherOf(logPatterns.filter(({ weight }) => weight));
const maxReason = 240;
const leaveOthers = 'Leave the other masters alone meanwhile.';

function noStarter({ staticPod, running, host }: Stopped): Reason | undefined {
  if (!staticPod || running || (staticPod.kubeletRuns && staticPod.runtimeRuns)) return undefined;
  // The kubelet exits when it finds no runtime.
  const [name, unit] = staticPod.runtimeRuns ? ['kubelet', 'kubelet'] : ['container runtime', 'containerd'];
  return {
    because: `the ${name} is not running`,
    at: ['kubelet', 'process'],
    evidence: [`no process of the ${name} runs on ${host}, and a static pod cannot start without it`],
    next: `See why with \`systemctl status ${unit}\` on ${host}, and start it.`,
  };
}

function noManifest({ staticPod, running, component }: Stopped): Reason | undefined {
  if (running || staticPod?.manifests.length !== 0) return undefined;
  return {
    because: 'it has no manifest in /etc/kubernetes/manifests',
    evidence: ['the kubelet runs, and starts only what is in that folder'],
    next: `If ${component}.yaml was moved away for a restart, move it back. If it is lost, have kubeadm write it again.`,
  };
}

function refused({ refusal, running, staticPod, component }: Stopped): Reason | undefined {
  if (!refusal || running) return undefined;
  const manifest = staticPod?.manifests[0] ?? 'its manifest';
  const reason = shortened(refusal.reason, maxReason);
  const words = {
    manifest: {
      because: `the kubelet cannot read its manifest: "${reason}"`,
      next: `Correct ${manifest}. The kubelet reads it again within 20 seconds.`,
    },
    image: {
      because: `its image ${reason} cannot be pulled`,
      next: `Compare the image in ${manifest} with that of ${component} on another master. If it is right, check this host's access to the registry.`,
    },
    container: {
      because: `its container cannot be made: "${reason}"`,
      next: `Correct the command or the volume in ${manifest}, or restore the file that the error names.`,
    },
  }[refusal.of];
  return { ...words, evidence: [`${refusal.log}: ${refusal.line}`] };
}

function exited({ fatal, running, host, component }: Stopped): Reason | undefined {
  // A leader that loses its lease exits by design, and is started again.
  if (!fatal || /leaderelection lost/i.test(fatal.reason)) return undefined;
  const advice = matchOf(fatal.line)?.pattern.next;
  const lack = lackIn(fatal.reason);
  return {
    because: `"${shortened(fatal.reason, maxReason)}"`,
    ...(lack && { at: [lack.component ?? described[component].part, lack.resource] }),
    evidence: [
      `${fatal.log}: ${fatal.line}`,
      running === false && 'its process does not run',
      running && 'a new run is under way, and does not serve yet',
    ],
    next:
      advice && !/[{[]/.test(advice)
        ? advice
        : `Remove that reason on ${host}, then start it again. ${leaveOthers}`,
  };
}

/** The first step that fails. The later ones would only show what is left from before. */
export function reasonOf(stopped: Stopped): Reason | undefined {
  const reason = noStarter(stopped) ?? noManifest(stopped) ?? refused(stopped) ?? exited(stopped);
  const manifests = stopped.staticPod?.manifests ?? [];
  if (!reason || manifests.length < 2) return reason;
  return {
    ...reason,
    evidence: [
      ...reason.evidence,
      `${list(manifests)} define the same pod, and the kubelet may use any of them`,
    ],
    next: `Move the copies of its manifest out of /etc/kubernetes/manifests. ${reason.next}`,
  };
}

/** `kubeadm reset` also stops the kubelet and removes its kubeconfig. A host of etcd alone never had that file. */
export function wasReset({ staticPod, running }: Stopped): boolean {
  return !running && staticPod?.manifests.length === 0 && !staticPod.joined && !staticPod.kubeletRuns;
}
