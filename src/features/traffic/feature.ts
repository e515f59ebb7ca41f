import type { Feature } from '../feature.ts';

const findings = {
  'apiserver-requests-slow': { impact: 'latency' },
  'apiserver-requests-failing': { impact: 'outage' },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

/** The requests of real clients, as each API server counts them. */
export const traffic: Feature = { findings };
