import type { Feature } from '../feature.ts';
import { storageKinds, storageMapping } from './mapping.ts';
import { measureStorage, type StorageFacts } from './measure.ts';
import { filledBy } from './rules.ts';
import { storageMetrics, storageSection } from './view.ts';

const findings = {
  'etcd-filled-by': { rule: filledBy, at: ['etcd', 'data'], impact: 'risk', restsOn: ['stored-resources'] },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof storageKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Summaries {
    /** Null without an API server's metrics. */
    storage: StorageFacts | null;
  }
}

/** What fills etcd, from the API server's own figures. No stored value is read. */
export const storage: Feature = {
  kinds: storageKinds,
  mappings: [storageMapping],
  findings,
  summarize: (measurements) => ({ storage: measureStorage(measurements) }),
  sections: [storageSection],
  metrics: storageMetrics,
};
