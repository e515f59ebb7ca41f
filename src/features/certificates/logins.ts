import { measured, type ProbeContext } from '../../access/probe.ts';
import { tokenValidity, type Validity } from '../../access/validity.ts';
import { readText } from '../../core/decode.ts';
import type { Observation } from '../../core/observation.ts';

/** A shorter login is a person's session, or a program renews it. Its end is routine. */
const shortestLifeMs = 2 * 86_400_000;

function observed(name: string, read: () => Validity | undefined): Observation[] {
  try {
    const dates = read();
    if (!dates || dates.expiresAt - dates.validFrom < shortestLifeMs) return [];
    return [measured('certificate', { subject: 'planeprobe', peer: name }, dates)];
  } catch {
    // The probes that need this login tell why it cannot be read.
    return [];
  }
}

/** When planeprobe's own logins to Kubernetes and Prometheus end. */
export function ownLogins({
  access: { kube },
  config,
}: Pick<ProbeContext, 'access' | 'config'>): Observation[] {
  const tokenFile = config.prometheus?.tokenFile;
  return [
    ...observed('kubeconfig token', () => kube?.validity().token),
    ...observed('kubeconfig client', () => kube?.validity().certificate),
    ...observed('Prometheus token', () => (tokenFile ? tokenValidity(readText(tokenFile)) : undefined)),
  ];
}
