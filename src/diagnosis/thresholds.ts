import type { Thresholds } from '../core/thresholds.ts';
import { defaultThresholds, thresholdTable } from '../features/features.ts';

export type { Thresholds } from '../core/thresholds.ts';
export { defaultThresholds, thresholdTable } from '../features/features.ts';
