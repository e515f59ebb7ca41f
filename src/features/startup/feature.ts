import type { Feature } from '../feature.ts';
import { startupKinds } from './observations.ts';
import { lastLogProbe } from './probes.ts';
import { startFailed } from './rule.ts';

const findings = {
  'component-start-failed': {
    rule: startFailed,
    at: ['etcd', 'config'],
    impact: 'outage',
    restsOn: ['last-log'],
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof startupKinds> {}
  interface Findings extends Readonly<typeof findings> {}
}

/** Why etcd or an API server that is down does not come back. */
export const startup: Feature = { kinds: startupKinds, probes: [lastLogProbe], findings };
