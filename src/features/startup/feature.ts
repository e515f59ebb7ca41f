import type { Feature } from '../feature.ts';
import { startupKinds } from './observations.ts';
import { lastLogProbe } from './probes/last-log.ts';
import { lastWords, startFailed } from './rule.ts';

const stopped = { rule: startFailed, impact: 'outage', restsOn: ['last-log'] } as const;
// kubeadm points a master's kubelet at its own API server, so the Node goes silent with it.
const silentNode = ['node-api-unreachable', 'node-not-ready'] as const;

// Its place follows its last words, and may be a resource that stops nothing else.
const down = ['etcd-member-down', 'apiserver-down'] as const;

const findings = {
  'component-start-failed': {
    ...stopped,
    at: ['etcd', 'config'],
    explains: { here: [...silentNode, ...down] },
  },
  'master-reset': {
    ...stopped,
    at: ['etcd', 'data'],
    explains: { here: [...silentNode, 'node-kubelet-stopped'] },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof startupKinds> {}
  interface Findings extends Readonly<typeof findings> {}
}

/** Why a control plane component that is down does not come back. */
export const startup: Feature = { kinds: startupKinds, probes: [lastLogProbe], clues: lastWords, findings };
