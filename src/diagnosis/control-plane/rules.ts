import type { Rule } from '../rule.ts';
import { apiServerDown, apiServerRestarts, apiServerSlow } from './apiservers.ts';
import { cpuStarved } from './cpu.ts';
import { alarm, fragmented, notCompacting, quotaNear } from './database.ts';
import { delay } from './delay.ts';
import { diskFull, slowDisk, stalled } from './disk.ts';
import { loss } from './loss.ts';
import { defragmenting, memberDown, memberIsolated, unreachable } from './membership.ts';
import { memoryLow, memoryUneven } from './memory.ts';
import { quorum } from './quorum.ts';
import { clockDrift, lagging, leaderFlapping } from './raft.ts';
import { largeRequests, slowRequests } from './requests.ts';
import { certificates, probeFailing } from './upkeep.ts';

/** Causes come before what they can explain, since a rule sees only what was found before it. */
export const controlPlaneRules: readonly Rule[] = [
  unreachable,
  quorum,
  memberDown,
  memberIsolated,
  defragmenting,
  alarm,
  largeRequests,
  memoryLow,
  cpuStarved,
  loss,
  delay,
  slowDisk,
  stalled,
  diskFull,
  slowRequests,
  lagging,
  leaderFlapping,
  apiServerRestarts,
  apiServerDown,
  apiServerSlow,
  quotaNear,
  notCompacting,
  fragmented,
  memoryUneven,
  clockDrift,
  certificates,
  probeFailing,
];
