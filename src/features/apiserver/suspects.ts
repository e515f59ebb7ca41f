import { subjectsOf } from '../../core/collections.ts';
import { duration, list, millis, plural } from '../../core/format.ts';
import { readsPhrase } from '../../core/phrases.ts';
import type { Situation } from '../../core/rule.ts';
import { clearIf, notMeasured, reasons, worstBy } from '../../core/verdict.ts';
import type { Assess } from '../../core/verdict.ts';

/** Why there may be API servers that were never asked. */
function hiddenServers({ window: { apiServers, masters }, evidence }: Situation): string[] {
  const why: string[] = [];
  // Through a load balancer, a faulty master may never be the one that answers.
  if (apiServers.some(({ address, url }) => url && address === null))
    why.push(
      "only the kubeconfig's address was asked, which may be a load balancer: list kubernetes.apiServers",
    );
  // Where every master advertises the load balancer's address, only that is listed.
  const unlisted = masters.filter(
    ({ node, address }) => node && !apiServers.some((it) => it.address === address),
  );
  if (unlisted.length > 0 && apiServers.some(({ url }) => url))
    why.push(
      `no API server was found on ${list(unlisted.map(({ name }) => name))}: list kubernetes.apiServers`,
    );
  const failure = evidence.latest('apiserver-list', 'cluster')?.missing;
  return failure ? [...why, `other API servers may exist: ${failure.detail}`] : why;
}

export const assessApiServers: Assess = (situation) => {
  const { window, limits, now } = situation;
  const servers = window.apiServers;
  const unread = servers.flatMap(({ id, subject, reads }) => (reads ? [] : { label: subject, subject: id }));
  const gaps = reasons(situation, 'apiserver-reads', unread, 'its latency was not measured');
  const timed = servers.flatMap(({ subject, reads }) => (reads ? { subject, reads } : []));
  const worst = worstBy(timed, ({ reads }) => (reads.failed ? Infinity : reads.maxMs));
  const dated = servers.some(({ restartsTotal, startedAt }) => restartsTotal !== null || startedAt !== null);
  const unready = subjectsOf(servers.filter(({ state }) => state === 'down' || state === 'not-ready'));
  if (!worst && !dated && unready.length === 0) return notMeasured(gaps);

  const recentMs = limits.restartRecentMinutes * 60_000;
  const restarted = subjectsOf(servers.filter((it) => now - Date.parse(it.lastRestartAt ?? '') < recentMs));
  const because = [
    unready.length > 0 ? `Not ready on ${list(unready)}` : plural(servers.length, 'API server'),
    worst &&
      `slowest, ${worst.subject}: ${readsPhrase(worst.reads)} (slow is ${millis(limits.slowApiReadMs)})`,
    restarted.length > 0
      ? `restarted within ${duration(recentMs)} on ${list(restarted)}`
      : dated && `no restart seen within ${duration(recentMs)}`,
  ];
  const caveats = servers
    .filter(({ restartsTotal, lastRestartAt }) => restartsTotal && lastRestartAt === null)
    .map(({ subject }) => `${subject}: the input does not say when it last restarted`);
  return clearIf(
    servers.every(({ state, reads }) => state === 'up' && reads?.slow === 0) && restarted.length === 0,
    `${because.filter(Boolean).join('; ')}.`,
    [...gaps, ...hiddenServers(situation)],
    dated ? caveats : ['restarts were not measured'],
  );
};
