import type { Feature } from '../feature.ts';

const findings = { 'apiservice-unavailable': { impact: 'risk' } } as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

export const aggregated: Feature = { findings, hop: 'apiserver' };
