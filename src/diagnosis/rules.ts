import { controlPlaneRules } from './control-plane/rules.ts';
import type { Rule } from './rule.ts';

export const rules: readonly Rule[] = [...controlPlaneRules];

export const findingIds: readonly string[] = [...new Set(rules.flatMap((rule) => rule.ids))];
