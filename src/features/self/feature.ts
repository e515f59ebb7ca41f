import type { Feature } from '../feature.ts';
import { probeFailing } from './rules.ts';

const findings = {
  'probe-failing': { rule: probeFailing, impact: 'risk' },
  // The diagnosis raises it, once every rule has had its say.
  'cause-not-found': { impact: 'outage' },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

/** What planeprobe says of its own limits. */
export const self: Feature = { findings };
