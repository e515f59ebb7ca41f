import { logVerbs } from './log-verbs.ts';
import { masterVerbs } from './master-verbs.ts';
import type { Verb } from './verb.ts';

/** Everything that planeprobe can run on a host. */
export const verbs = {
  ...masterVerbs,
  ...logVerbs,
} satisfies Record<string, Verb>;

export type VerbName = keyof typeof verbs;
