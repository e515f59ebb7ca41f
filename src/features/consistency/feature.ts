import type { Feature } from '../feature.ts';
import { consistencyKinds } from './observations.ts';
import { storageMapping, tokenKeys } from './probes.ts';
import { cacheAhead, keysDiffer, unreadable } from './rules.ts';

const common = { impact: 'outage', implicates: ['apiserver'], restsOn: ['apiserver-storage'] } as const;

const findings = {
  'service-account-key-differs': {
    ...common,
    rule: keysDiffer,
    at: ['apiserver', 'certificate'],
    spreads: false,
    restsOn: ['token-keys'],
  },
  'stored-object-unreadable': {
    ...common,
    rule: unreadable,
    at: ['etcd', 'data'],
    implicates: ['database'],
  },
  'apiserver-cache-ahead': {
    ...common,
    rule: cacheAhead,
    at: ['apiserver', 'data'],
    spreads: false,
    explainedBy: { anywhere: ['etcd-members-diverged'] },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof consistencyKinds> {}
  interface Findings extends Readonly<typeof findings> {}
}

/** API servers that answer quickly but wrongly, because they disagree with each other or with what etcd holds. */
export const consistency: Feature = {
  kinds: consistencyKinds,
  probes: [tokenKeys],
  mappings: [storageMapping],
  findings,
};
