import { z } from 'zod';
import { sign } from '../../core/log-signs.ts';
import type { Feature } from '../feature.ts';
import { logReader } from './reader.ts';

const kinds = {
  /** The subject is a host, a member or a file. The diagnosis raises the findings that the signs' patterns report. */
  log: z.object({ signs: z.array(sign) }),
};

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof kinds> {}
}

export const logs: Feature = { kinds, readers: [logReader] };
