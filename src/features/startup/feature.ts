import type { Feature } from '../feature.ts';

const findings = {
  'component-start-failed': {
    impact: 'outage',
    explains: { here: ['etcd-member-down', 'apiserver-down'] },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

/** Why etcd or an API server that is down does not come back. */
export const startup: Feature = { findings };
