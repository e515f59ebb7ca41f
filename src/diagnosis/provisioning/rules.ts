import type { Rule } from '../rule.ts';
import { capiRule } from './capi-rule.ts';
import { kubesprayRule } from './kubespray-rule.ts';

export const provisioningRules: readonly Rule[] = [capiRule, kubesprayRule];
