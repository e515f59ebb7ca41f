import { list } from '../../core/format.ts';
import { gapsOf } from '../../core/gaps.ts';
import type { Rule } from '../../core/rule.ts';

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
