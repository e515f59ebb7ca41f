import type { Outcome } from '../../core/health.ts';
import type { Detection, Rule } from '../../core/rule.ts';
import { gapsOf } from '../../core/gaps.ts';
import { list } from '../../core/format.ts';

/** Access that was configured and is refused. It says nothing about the cluster, so it is only info. */
export const probeFailing: Rule = (situation) => {
  const blind = situation.window.members.every(({ state }) => state === 'unknown');
  const refused = gapsOf(situation).filter(
    ({ reason, source }) =>
      ['tls', 'login', 'denied', 'host-key'].includes(reason) && !(blind && source.startsWith('etcd-')),
  );
  if (refused.length === 0 || situation.past) return [];
  return [
    {
      id: 'probe-failing',
      subject: 'planeprobe',
      severity: 'info',
      proof: 'no-effect',
      summary: `planeprobe lacks access for ${list(new Set(refused.map(({ source }) => source)))}.`,
      evidence: [...new Set(refused.map(({ detail }) => detail))],
      next: 'Fix the access; `planeprobe check-config` tries each one.',
    },
  ];
};

/** Called with the bad outcomes when no other finding speaks of trouble. */
export function causeNotFound(outcomes: Outcome[], subject: string): Detection[] {
  const worst = outcomes.find(({ state }) => state === 'failing') ?? outcomes[0];
  if (!worst) return [];
  return [
    {
      id: 'cause-not-found',
      subject,
      severity: 'warning',
      proof: 'indirect',
      hosts: [...new Set(outcomes.map((outcome) => outcome.subject))],
      summary: `The control plane is ${worst.state}: ${worst.detail}.`,
      evidence: outcomes.map(({ detail }) => detail),
      next: 'Start at the part that the evidence names, and measure the suspects that are not ruled out.',
    },
  ];
}
