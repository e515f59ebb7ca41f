import type { Feature } from '../feature.ts';

const findings = {
  'webhook-failing': { impact: 'outage' },
  'webhook-slow': { impact: 'latency' },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

export const webhooks: Feature = { findings, hop: 'apiserver' };
