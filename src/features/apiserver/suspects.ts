import { duration, list, millis, plural } from '../../core/format.ts';
import { readsPhrase } from '../../core/phrases.ts';
import { clearIf, notMeasured, reasons, worstBy } from '../../core/verdict.ts';
import type { Assess } from '../../core/verdict.ts';

export const assessApiServers: Assess = (situation) => {
  const { window, limits, now, evidence } = situation;
  const servers = window.apiServers;
  const unread = servers
    .filter(({ reads }) => !reads)
    .map(({ id, subject }) => ({ label: subject, subject: id }));
  const gaps = reasons(situation, 'apiserver-reads', unread, 'its latency was not measured');
  const worst = worstBy(
    servers.filter(({ reads }) => reads),
    ({ reads }) => (reads?.failed ? Infinity : reads?.maxMs),
  );
  const recent = limits.restartRecentMinutes * 60_000;
  const restarted = servers.filter(({ lastRestartAt }) => now - Date.parse(lastRestartAt ?? '') < recent);
  const dated = servers.some(({ restartsTotal, startedAt }) => restartsTotal !== null || startedAt !== null);
  const unready = servers.filter(({ state }) => state === 'down' || state === 'not-ready');
  if (!worst && !dated && unready.length === 0) {
    return notMeasured(gaps);
  }
  const because = [
    unready.length > 0
      ? `Not ready on ${list(unready.map(({ subject }) => subject))}`
      : plural(servers.length, 'API server'),
    worst?.reads &&
      `slowest, ${worst.subject}: ${readsPhrase(worst.reads)} (slow is ${millis(limits.slowApiReadMs)})`,
    restarted.length > 0 &&
      `restarted within ${duration(recent)} on ${list(restarted.map(({ subject }) => subject))}`,
    restarted.length === 0 && dated && `no restart seen within ${duration(recent)}`,
  ].filter(Boolean);
  // Through a load balancer, a sick master may never be the one that answers.
  const hidden = servers.some(({ address, url }) => url && address === null)
    ? ["only the kubeconfig's address was asked, which may be a load balancer: list kubernetes.apiServers"]
    : [];
  // Where every master advertises the load balancer's address, only that is listed.
  const unlisted = window.masters.filter(
    ({ node, address }) =>
      node && servers.some(({ url }) => url) && !servers.some((server) => server.address === address),
  );
  if (unlisted.length > 0)
    hidden.push(
      `no API server was found on ${list(unlisted.map(({ name }) => name))}: list kubernetes.apiServers`,
    );
  const listing = evidence.latest('apiserver-list', 'cluster')?.missing?.detail;
  const undated = servers.filter(
    ({ restartsTotal, lastRestartAt }) => restartsTotal && lastRestartAt === null,
  );
  const clean =
    servers.every(({ state, reads }) => state === 'up' && reads?.slow === 0) && restarted.length === 0;
  return clearIf(
    clean,
    `${because.join('; ')}.`,
    [...gaps, ...hidden, ...(listing ? [`other API servers may exist: ${listing}`] : [])],
    [
      ...(dated ? [] : ['restarts were not measured']),
      ...undated.map(({ subject }) => `${subject}: the input does not say when it last restarted`),
    ],
  );
};
