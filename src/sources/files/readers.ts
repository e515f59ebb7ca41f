import { listed } from '../../features/features.ts';
import type { Reader } from '../../parse/reader.ts';

/** Everything that `analyze` understands. */
export const readers: readonly Reader[] = listed((feature) => feature.readers);
