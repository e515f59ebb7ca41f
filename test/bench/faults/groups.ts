import { batch1 } from './batch-1/index.ts';
import { batch2 } from './batch-2/index.ts';
import { batch3 } from './batch-3/index.ts';
import { clientScenarios } from './clients.ts';
import { extensionScenarios } from './extensions.ts';
import { reportedScenarios } from './reported.ts';
import type { Scenario } from './scenario.ts';
import { hostScenarios, staged } from './scenarios.ts';
import { trafficScenarios } from './traffic.ts';
import { unruledScenarios } from './unruled.ts';
import { wayScenarios } from './way.ts';

export const groups: Record<string, Scenario[]> = {
  known: [
    ...unruledScenarios,
    ...hostScenarios,
    ...wayScenarios,
    ...trafficScenarios,
    ...reportedScenarios,
    ...clientScenarios,
    ...extensionScenarios,
  ],
  staged,
  'batch-1': batch1,
  'batch-2': batch2,
  'batch-3': batch3,
};
