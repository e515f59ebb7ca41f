import type { Feature } from '../feature.ts';

// prettier-ignore
const findings = {
  'client-overload': {
    impact: 'latency', implicates: ['requests'],
    explains: { anywhere: ['apiserver-throttling', 'apiserver-slow'] },
  },
  'apiserver-throttling': { impact: 'latency', implicates: ['apiserver'] },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

export const clients: Feature = { findings };
