import { plural } from '../../core/format.ts';
import type { Rule } from '../../core/rule.ts';
import { plannedMasters } from './facts.ts';

export const wouldNotStart: Rule = (situation) =>
  plannedMasters(situation).flatMap(({ name, boot }) => {
    const [first, ...more] = boot?.faults ?? [];
    if (first === undefined) return [];
    const others = more.length > 0 ? `, with ${plural(more.length, 'more fault')}` : '';
    return {
      id: 'master-would-not-start',
      subject: name,
      severity: 'warning',
      proof: 'no-effect',
      summary: `${name} would not start again: ${first}${others}.`,
      evidence: [first, ...more],
      next: `Fix that before ${name}, or any program on it, is restarted.`,
    };
  });
