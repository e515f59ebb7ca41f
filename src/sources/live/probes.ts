import { listed } from '../../features/features.ts';
import type { Probe } from '../../access/probe.ts';

export const probes: readonly Probe[] = listed((feature) => feature.probes);
