import type { Rule } from '../rule.ts';
import { bootState } from './boot-state.ts';
import { slowFailover } from './failover.ts';
import { unwellNodes } from './unwell.ts';

/** They come after the control plane's rules, whose findings decide whether a node can be blamed. */
export const nodeRules: readonly Rule[] = [unwellNodes, bootState, slowFailover];
