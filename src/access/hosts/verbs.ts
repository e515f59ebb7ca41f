import { bootVerbs } from './boot-verbs.ts';
import { controlPlaneVerbs } from './control-plane-verbs.ts';
import { inspectVerbs } from './inspect-verbs.ts';
import { logVerbs } from './log-verbs.ts';
import { masterVerbs } from './master-verbs.ts';
import { nodeVerbs } from './node-verbs.ts';
import type { Verb } from './verb.ts';

/** Everything that planeprobe can run on a host. */
export const verbs = {
  ...masterVerbs,
  ...controlPlaneVerbs,
  ...inspectVerbs,
  ...logVerbs,
  ...nodeVerbs,
  ...bootVerbs,
} satisfies Record<string, Verb>;

export type VerbName = keyof typeof verbs;
