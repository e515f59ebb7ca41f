import { listed } from '../../features/features.ts';
import type { Reader } from '../../parse/reader.ts';
import { metricsReader } from './metrics-reader.ts';

/** Everything that `analyze` understands. */
export const readers: readonly Reader[] = [...listed((feature) => feature.readers), metricsReader];
