import type { Clue } from '../../core/clue.ts';
import { lackIn } from '../../core/error-words.ts';
import type { Value } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Detection, Measurements, Rule, Situation } from '../../core/rule.ts';
import { shortened } from '../../parse/log/quote.ts';
import { podRuns } from './controllers.ts';
import { components, described, isController } from './observations.ts';
import type { Component } from './observations.ts';
import { reasonOf, wasReset } from './reasons.ts';
import type { Stopped } from './reasons.ts';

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
  const { window, evidence, topology } = situation;
  if (component === 'etcd') return etcdIsOut(situation, address);
  const serverOut = window.apiServers.some((it) => it.address === address && it.state !== 'up');
  if (component === 'kube-apiserver') return serverOut && !lacksEtcd(situation, address);
  // A controller calls the API server of its own master, and gives up without it.
  if (serverOut) return false;
  const pods = evidence.value('controller-pods', 'cluster')?.pods ?? [];
  return (
    evidence.value('last-log', address, component)?.running === false ||
    !podRuns(topology, pods, component, address)
  );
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

/** What is out on one host, each before those that need it. */
function stoppedOn(situation: Situation, address: string): Stopped[] {
  const host = labelOf(situation.topology, address);
  return components.flatMap((component) => {
    const value = situation.evidence.value('last-log', address, component);
    if (!value || !isOut(situation, address, component)) return [];
    return { ...value, fatal: lastFatal(situation, address, component) ?? null, component, host };
  });
}

/** Whether another master still does this component's work. A controller's lease has a finding of its own. */
function hasSpare({ window }: Situation, component: Component): boolean {
  if (isController(component)) return true;
  return component === 'etcd'
    ? Boolean(window.quorum.mayFail)
    : window.apiServers.some(({ state }) => state === 'up');
}

function reset(situation: Situation, address: string, { host, component, staticPod }: Stopped): Detection {
  const member = situation.window.members.find((it) => it.address === address);
  const gone = staticPod?.etcdData ? 'its manifests are gone' : 'its manifests and data are gone';
  return {
    id: 'master-reset',
    subject: host,
    severity: hasSpare(situation, component) ? 'warning' : 'critical',
    proof: 'confirmed',
    summary: `${host} was wiped, as by \`kubeadm reset\`: ${gone}${member ? ', but it is still a member of etcd' : ''}.`,
    evidence: [
      `/etc/kubernetes on ${host} holds no manifest of ${component}, and no kubelet.conf`,
      staticPod?.etcdData ? "/var/lib/etcd still holds etcd's data" : '/var/lib/etcd holds no data',
      member &&
        `member ${member.id} still counts toward the quorum, and \`kubeadm join\` fails while it does`,
    ],
    next: member
      ? `While the others have quorum, remove member ${member.id} from etcd. Then join ${host} again.`
      : `Join ${host} again, or delete its Node if it has left for good.`,
  };
}

function detectionOn(situation: Situation, address: string): Detection[] {
  const stopped = stoppedOn(situation, address);
  const wiped = stopped.find(wasReset);
  if (wiped) return [reset(situation, address, wiped)];
  const [first, ...others] = stopped.flatMap((one) => {
    const reason = reasonOf(one);
    if (!reason) return [];
    const summary = `${described[one.component].name} on ${one.host} does not start: ${reason.because}.`;
    return { ...one, ...reason, summary };
  });
  if (!first) return [];
  return [
    {
      id: 'component-start-failed',
      subject: first.host,
      at: first.at ?? [described[first.component].part, 'config'],
      severity: hasSpare(situation, first.component) ? 'warning' : 'critical',
      proof: 'confirmed',
      summary: first.summary,
      evidence: [...first.evidence, ...others.map(({ summary }) => summary)],
      next: first.next,
      // A controller that is down silences no kubelet, and stops no other controller.
      accountsFor: ({ id, subject }) =>
        !isController(first.component) ||
        (id.startsWith('controller-') &&
          [first, ...others].some(({ component }) => subject.startsWith(component))),
    },
  ];
}

/** The last words of a program that has ended, where they say what it lacked. */
export function lastWords({ evidence, topology }: Measurements): Clue[] {
  return evidence.each('last-log').flatMap(({ subject, peer, value }): Clue[] => {
    const program = components.find((it) => it === peer);
    const lack = value?.fatal && !value.running ? lackIn(value.fatal.reason) : undefined;
    if (!program || !lack || !value?.fatal) return [];
    const host = labelOf(topology, subject);
    const text = `${program} on ${host} ended with "${shortened(value.fatal.reason, 240)}"`;
    return [
      {
        question: 'logged',
        component: described[program].part,
        ...lack,
        isLead: true,
        decisive: true,
        hosts: [host],
        text,
      },
    ];
  });
}

export const startFailed: Rule = (situation) => {
  const addresses = new Set(situation.evidence.each('last-log').map(({ subject }) => subject));
  return [...addresses].flatMap((address) => detectionOn(situation, address));
};
