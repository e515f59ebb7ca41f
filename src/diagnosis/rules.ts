import { controlPlaneRules } from './control-plane/rules.ts';
import { fileRules } from './files/rules.ts';
import { nodeRules } from './nodes/rules.ts';
import type { Rule } from './rule.ts';
import { provisioningRules } from './provisioning/rules.ts';

export const rules: readonly Rule[] = [
  ...controlPlaneRules,
  ...nodeRules,
  ...provisioningRules,
  ...fileRules,
];

export const findingIds: readonly string[] = [...new Set(rules.flatMap((rule) => rule.ids))];
