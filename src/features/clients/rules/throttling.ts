import { groupBy } from '../../../core/group.ts';
import { list } from '../../../core/format.ts';
import { sum } from '../../../core/numbers.ts';
import type { Detection, Rule } from '../../../core/rule.ts';
import { isConfined } from '../flows.ts';
import { activityPhrase, delayedUser, levelName, queuePhrase } from '../words.ts';

export const throttling: Rule = ({ round, past, evidence: observed }) => {
  const throttled = round.queues.filter((queue) => queue.throttled);
  return [...groupBy(throttled, (it) => it.subject)].map(([subject, all]): Detection => {
    all.sort((a, b) => b.waiting - a.waiting);
    const shared = all.find((queue) => !isConfined(queue));
    const worst = shared ?? all[0];
    const evidence = all.flatMap((queue) => [
      `${levelName(queue)}: ${queuePhrase(queue)}`,
      queue.users.length > 0 &&
        `held up${queue.level && ` in ${queue.level}`}: ${list(queue.users.map(delayedUser))}`,
    ]);
    const common = {
      id: 'apiserver-throttling',
      subject,
      size: sum(all.map(({ waiting }) => waiting)),
    } as const;
    if (!shared) {
      return {
        ...common,
        evidence,
        severity: 'info',
        proof: 'no-effect',
        summary: `A confined client waits in ${worst.level} on ${subject}, and no other level is short of seats.`,
        next: `Once the client is fixed, delete the FlowSchema and the priority level ${worst.level}.`,
      };
    }
    const heaviest = round.apiServerLoad.find((load) => load.subject === subject)?.heaviest;
    const named = round.clients.some((client) => client.subject === subject);
    return {
      ...common,
      severity: 'warning',
      proof: 'indirect',
      summary: `The API server on ${subject} ${past ? 'held' : 'holds'} up ${levelName(worst)}: ${queuePhrase(worst)}.`,
      evidence: [...evidence, heaviest && `the most time goes to whoever ${activityPhrase(heaviest)}`],
      next: named
        ? 'No one client sends too much. Look for what makes requests slow: etcd, a webhook or the master. ' +
          'If nothing does, the level needs more seats.'
        : "The API server's priority-and-fairness dump or its audit log would name the client.",
      ended: observed.value('apiserver-clients', subject, 'audit')?.whole?.endedAt,
      ifExplained: { next: 'Deal with the findings above this one.' },
    };
  });
};
