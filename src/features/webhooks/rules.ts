import { subjectsOf } from '../../core/collections.ts';
import { list, millis, number, percent, plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import { highest } from '../../core/numbers.ts';
import type { Detection, Measurements, Proof, Rule, Situation } from '../../core/rule.ts';
import { isDead, isFaulty, isSlow, measureWebhooks, mostNamed, writeLimitMs } from './measure.ts';
import type { WebhookFacts, WebhooksFacts } from './measure.ts';
import type { Backend, Settings } from './observations.ts';
import { callsPhrase, guardedBy, spanPhrase, targetOf, titleOf } from './words.ts';

const backendWords: Record<Backend, string> = {
  ready: 'has ready endpoints',
  'no-endpoints': 'has no ready endpoints',
  'no-service': 'does not exist',
  external: 'leads outside the cluster',
};

function failsOpen({ failed, failedOpen, record, settings }: WebhookFacts): boolean {
  if (failed > 0) return failedOpen === failed;
  return settings.length > 0 ? settings.every((it) => it.failurePolicy === 'Ignore') : record.failedOpen > 0;
}

function settingsPhrase(it: Settings): string {
  const { type, configuration, timeoutSeconds, failurePolicy, operations } = it;
  const calls = `calls ${targetOf(it)}, time-out ${timeoutSeconds} s`;
  if (type === 'conversion') return `crd/${configuration} ${calls}`;
  return `${type}webhookconfiguration/${configuration} ${calls}, failure policy ${failurePolicy}, on ${list(operations)}`;
}

function failedCalls({ calls, failed, meanMs }: WebhookFacts): string {
  return meanMs === null ? plural(failed, 'call') : `${number(failed)} of ${plural(calls, 'call')}`;
}

function failurePhrase(it: WebhookFacts, slow: boolean): string {
  const { meanMs, backend, settings } = it;
  if (settings[0] && backend && isDead(backend))
    return `is down: its ${targetOf(settings[0])} ${backendWords[backend]}`;
  const time = slow && meanMs ? `, which took ${millis(meanMs)} on average` : '';
  return `failed ${failedCalls(it)}${time}`;
}

function failingSummary(it: WebhookFacts, slow: boolean): string {
  const failure = `The ${titleOf(it)} ${failurePhrase(it, slow)}`;
  const some = it.failed < it.calls ? 'some ' : '';
  if (it.type === 'conversion') return `${failure}, so ${some}requests for its other versions fail.`;
  const guarded = guardedBy(it);
  const writes = guarded ? `${some}writes of ${guarded}` : `${some}writes`;
  if (!failsOpen(it)) return `${failure}, so ${writes} are refused.`;
  if (slow) return `${failure}. It fails open, so ${writes} wait for it and then pass without it.`;
  return `${failure}. It fails open, so ${writes} pass without it.`;
}

function timePhrase({ meanMs, overLimit, calls }: WebhookFacts): string {
  const fewAreSlow = overLimit > 0 && overLimit * 2 < calls && (meanMs ?? 0) < writeLimitMs;
  return fewAreSlow
    ? `over 1 s in ${number(overLimit)} of ${plural(calls, 'call')}`
    : `${millis(meanMs ?? 0)} a call`;
}

function summaryOf(it: WebhookFacts, slow: boolean, sinceStart: boolean): string {
  if (sinceStart) {
    const done = it.state === 'slow' ? `taken ${timePhrase(it)}` : `failed ${failedCalls(it)}`;
    return `Since the API server started, the ${titleOf(it)} has ${done}; one reading cannot tell whether it still does.`;
  }
  if (it.state === 'failing') return failingSummary(it, slow);
  const guarded = it.type !== 'conversion' && guardedBy(it);
  const writes = guarded ? ` on writes of ${guarded}` : '';
  const share = it.writeSharePercent === null ? '' : `, ${sharePhrase(it.writeSharePercent)}`;
  return `The ${titleOf(it)} takes ${timePhrase(it)}${writes}${share}.`;
}

const sharePhrase = (share: number): string => `${percent(share)} of the time of all writes`;

/** No lost pod can then be replaced. It takes failed calls to show this, since its selectors may match no pod. */
function blocksPods(it: WebhookFacts): boolean {
  const guarded = it.settings.flatMap(({ resources }) => resources);
  const guardsPods = guarded.some((one) => /^(?:pods|\*(?:\.core)?(?:\/\*)?)$/.test(one));
  return guardsPods && !failsOpen(it) && it.state === 'failing' && it.failed * 2 > it.calls;
}

function proofOf({ window, health }: Situation, it: WebhookFacts, slow: boolean, sinceStart: boolean): Proof {
  // One that fails at once slows nothing, and many a cluster has had one for weeks.
  if (!slow && (failsOpen(it) || (health.slow && !blocksPods(it)))) return 'no-effect';
  // A read passes no webhook. If reads suffer too, the fault lies deeper, and the webhook may only be waiting for it.
  const deeper =
    window.quorum.held === false ||
    health.outcomes.some(({ part, state }) => part === 'etcd' && state === 'slow') ||
    window.apiServers.some(({ reads }) => slow && (reads?.p50Ms ?? 0) * 4 >= (it.meanMs ?? 0));
  return sinceStart || deeper ? 'unconfirmed' : 'confirmed';
}

/** Whether such requests pass it. With its rules unknown, any write may. */
function isCalledFor({ type, name, settings }: WebhookFacts, request: string): boolean {
  const [verb = '', path = ''] = request.split(' ');
  const kindOf = (resource: string): string => resource.replace(/\/.*/, '');
  if (type === 'conversion') return kindOf(path) === name;
  const guarded = settings.flatMap(({ resources }) => resources.map(kindOf));
  // A rule for every API group leaves the group out.
  const guards = guarded.some((one) => one.startsWith('*') || `${kindOf(path)}.`.startsWith(`${one}.`));
  return /^(?:POST|PUT|PATCH|APPLY|DELETE)/.test(verb) && (guards || settings.length === 0);
}

function nextStep(it: WebhookFacts): string {
  const { state, backend, settings } = it;
  const converts = it.type === 'conversion';
  const pods = settings[0]?.service ? `the pods behind ${targetOf(settings[0])}` : 'its server';
  if (state === 'slow') {
    const look = `Look at the CPU and the log of ${pods}`;
    return converts ? `${look}.` : `${look}, and narrow its rules to what it must see.`;
  }
  if (backend === 'no-service') {
    const cleanUp = converts
      ? "set the CRD's conversion strategy to None"
      : 'delete the configuration that it left behind';
    return `Install it again. If it was removed on purpose, ${cleanUp}.`;
  }
  const repair = isDead(backend)
    ? `Bring back ${pods}.`
    : `Check ${pods}, its certificate and the way to it from the masters; the API server's log gives the error.`;
  if (converts || failsOpen(it)) return repair;
  return `${repair} If it blocks its own repair, set its failurePolicy to Ignore meanwhile.`;
}

function evidenceOf(
  it: WebhookFacts,
  slow: boolean,
  { all, sinceStart }: WebhooksFacts,
): Detection['evidence'] {
  const { calls, servers, settings, backend, record, writeSharePercent } = it;
  const share = slow && writeSharePercent !== null ? `; ${sharePhrase(writeSharePercent)}` : '';
  const guarded = it.type !== 'conversion' && guardedBy(it, 12);
  const unnamed = all.filter(isFaulty).length - mostNamed;
  const healthy = all.filter((other) => other.state === 'ok');
  const healthyMs = highest(healthy.map(({ meanMs }) => meanMs)) ?? 0;
  return [
    calls > 0
      ? `${spanPhrase(it.spanSeconds, sinceStart)}, ${callsPhrase(it)}${share}`
      : `no call in the window; since the API servers started, ${callsPhrase(record)}`,
    ...settings.slice(0, 3).map(settingsPhrase),
    guarded && `it guards ${guarded}`,
    backend && `its Service ${backendWords[backend]}`,
    ...(servers.length > 1 ? servers.map((one) => `from ${one.subject}, ${callsPhrase(one)}`) : []),
    unnamed > 0 &&
      `beyond those with a finding, ${plural(unnamed, 'more webhook is', 'more webhooks are')} slow or failing`,
    healthy.length > 0 &&
      `${plural(healthy.length, 'other webhook')} answered, in at most ${millis(healthyMs)} a call`,
  ];
}

/** The other API servers, if each has called it often enough to show that it answers them well. */
function sparedServers({ limits }: Situation, it: WebhookFacts, affected: WebhookFacts['servers']): string[] {
  const others = it.servers.filter((one) => !affected.includes(one));
  const areWell = others.every(
    ({ calls, failed, meanMs }) => calls >= 3 && failed === 0 && (meanMs ?? 0) * 5 < limits.slowWebhookMs,
  );
  return areWell ? subjectsOf(others) : [];
}

function detectionOf(situation: Situation, it: WebhookFacts, facts: WebhooksFacts): Detection {
  const slow = isSlow(it, situation.limits);
  const refuses = it.state === 'failing' && !failsOpen(it);
  const affected = it.servers.filter((one) =>
    it.state === 'slow' ? isSlow(one, situation.limits) || one.overLimit > 0 : one.failed > 0,
  );
  const [from, spared] = [subjectsOf(affected), sparedServers(situation, it, affected)];
  const isUneven = from.length > 0 && spared.length > 0 && !facts.sinceStart;
  const only = isUneven ? ` Only from ${list(from)}: it answers ${list(spared)} well.` : '';
  const way = isUneven ? `Check the way to it from ${list(from)} first: DNS, routes, the firewall. ` : '';
  return {
    id: it.state === 'slow' ? 'webhook-slow' : 'webhook-failing',
    subject: it.name,
    severity: blocksPods(it) ? 'critical' : 'warning',
    proof: proofOf(situation, it, slow, facts.sinceStart),
    summary: summaryOf(it, slow, facts.sinceStart) + only,
    evidence: evidenceOf(it, slow, facts),
    next: way + nextStep(it),
    hosts: from,
    accountsFor: ({ id, request = '' }) =>
      id === 'apiserver-throttling' ||
      ((id === 'apiserver-requests-slow' ? slow : refuses) && isCalledFor(it, request)),
    size: it.seconds ?? 0,
  };
}

export const webhookFaults: Rule = (situation) => {
  const facts = measureWebhooks(situation);
  if (!facts) return [];
  return facts.all
    .filter(isFaulty)
    .slice(0, mostNamed)
    .map((it) => detectionOf(situation, it, facts));
};

/** Writes that hang end too rarely to count among the API server's slow requests, and are slow all the same. */
export function webhookOutcomes(measurements: Measurements): Outcome[] {
  const facts = measureWebhooks(measurements);
  const faulty = facts?.sinceStart === false ? facts.all.filter(isFaulty).slice(0, mostNamed) : [];
  return faulty.flatMap((it) =>
    it.servers.flatMap(({ subject, meanMs, seconds, failed, failedOpen }): Outcome[] => {
      const what = `requests that pass the ${titleOf(it)}`;
      const common = { part: 'apiserver', subject } as const;
      // Some request was waiting for it for half of the time.
      if (meanMs !== null && meanMs >= writeLimitMs && (seconds ?? 0) * 2 >= (it.spanSeconds ?? 0))
        return [{ ...common, state: 'slow', ms: meanMs, detail: `${what} wait ${millis(meanMs)} for it` }];
      const refused = it.state === 'failing' && failed > failedOpen;
      return refused ? [{ ...common, state: 'failing', ms: null, detail: `${what} fail` }] : [];
    }),
  );
}
