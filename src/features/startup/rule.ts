import type { Value } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Detection, Rule, Situation } from '../../core/rule.ts';
import { matcherOf } from '../../parse/log/match.ts';
import { logPatterns } from '../patterns.ts';
import type { Component } from './observations.ts';

const matchOf = matcherOf(logPatterns.filter(({ weight }) => weight));

function etcdIsOut({ window: { members }, evidence }: Situation, address: string): boolean {
  if (members.length === 0) return evidence.latest('member-list', 'cluster')?.missing?.reason === 'refused';
  return members.some(
    ({ id, address: own, state }) =>
      own === address &&
      (state === 'down' || (state === 'unknown' && !evidence.value('etcd-heard', id)?.heard)),
  );
}

/** An API server gives up when it cannot read etcd, and its last words then say only that. */
function lacksEtcd(situation: Situation, address: string): boolean {
  const { members, quorum } = situation.window;
  const local = members.filter((it) => it.address === address);
  return (
    quorum.held === false ||
    etcdIsOut(situation, address) ||
    local.some(({ hasLeader }) => hasLeader === false)
  );
}

function isOut(situation: Situation, address: string, component: Component): boolean {
  if (component === 'etcd') return etcdIsOut(situation, address);
  const out = situation.window.apiServers.some((it) => it.address === address && it.state !== 'up');
  return out && !lacksEtcd(situation, address);
}

/** In a crash loop some readings fall into a run that has yet to fail. */
function lastFatal(
  { evidence, windowMs }: Situation,
  address: string,
  component: Component,
): Value<'last-log'>['fatal'] | undefined {
  const readings = evidence.recent('last-log', address, windowMs, component);
  return readings.findLast(({ value }) => value.fatal ?? value.running !== true)?.value.fatal;
}

export const startFailed: Rule = (situation) => {
  const { evidence, topology, window } = situation;
  return evidence.each('last-log').flatMap(({ subject: address, peer, value }): Detection[] => {
    const component = peer === 'etcd' ? peer : 'kube-apiserver';
    const fatal = isOut(situation, address, component) && lastFatal(situation, address, component);
    if (!fatal) return [];
    const subject = labelOf(topology, address);
    const name = component === 'etcd' ? 'etcd' : 'The API server';
    const spare =
      component === 'etcd' ? window.quorum.mayFail : window.apiServers.some(({ state }) => state === 'up');
    const advice = matchOf(fatal.line)?.pattern.next;
    const reason =
      fatal.reason.length > 240
        ? `${fatal.reason.slice(0, 100)} … ${fatal.reason.slice(-130)}`
        : fatal.reason;
    return [
      {
        id: 'component-start-failed',
        subject,
        at: [component === 'etcd' ? 'etcd' : 'apiserver', 'config'],
        severity: spare ? 'warning' : 'critical',
        proof: 'confirmed',
        summary: `${name} on ${subject} does not start: "${reason}".`,
        evidence: [
          `${fatal.log}: ${fatal.line}`,
          value?.running === false && 'its process does not run',
          value?.running && 'a new run is under way, and does not serve yet',
        ],
        next:
          advice && !/[{[]/.test(advice)
            ? advice
            : `Remove that reason on ${subject}, then start it again. Leave the other masters alone meanwhile.`,
      },
    ];
  });
};
