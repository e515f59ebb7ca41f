import type { Feature } from '../feature.ts';

const findings = {
  // The diagnosis raises it, once every rule has had its say.
  'cause-not-found': { at: ['apiserver', 'calls'], impact: 'outage', spreads: false },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

export const locate: Feature = { findings };
