import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { troubles } from '../../support/cli.ts';
import { report } from '../analyze/support.ts';

const start = Date.UTC(2026, 2, 9, 10);

type Options = Partial<{
  verb: string;
  resource: string;
  user: string;
  code: number | null;
  ms: number;
  reason: string;
  message: string;
  namespaced: boolean;
  staysOpen: boolean;
}>;

/** One request's lines, each with its time. A `code` of null is never answered. */
function request(
  atMs,
  { verb = 'get', resource = 'configmaps', user = 'web', code = 200, ms = 3, ...more }: Options = {},
) {
  const [name, subresource] = resource.split('/');
  const auditID = randomUUID();
  const line = (stage, at, responseStatus?) => ({
    at,
    text: JSON.stringify({
      ...{ kind: 'Event', apiVersion: 'audit.k8s.io/v1', level: 'Metadata', auditID, stage },
      requestURI: name ? `/api/v1${more.namespaced ? '/namespaces/shop' : ''}/${resource}` : resource,
      verb,
      user: code === 401 ? {} : { username: user },
      sourceIPs: ['192.0.2.9'],
      objectRef: name ? { resource: name, subresource } : undefined,
      responseStatus,
      requestReceivedTimestamp: new Date(start + atMs).toISOString(),
      stageTimestamp: new Date(start + at).toISOString(),
    }),
  });
  const status = { metadata: {}, message: more.message, reason: more.reason, code };
  if (code === 401) return [line('ResponseStarted', atMs, status)];
  return [
    line('RequestReceived', atMs),
    ...(verb === 'watch' && code ? [line('ResponseStarted', atMs, status)] : []),
    ...(code && !more.staysOpen ? [line('ResponseComplete', atMs + ms, status)] : []),
  ];
}

const during = (from, to, perSecond, options?) =>
  Array.from({ length: (to - from) * perSecond }, (_, n) =>
    request(from * 1000 + (n * 1000) / perSecond, options),
  ).flat();
const logOf = (...parts) =>
  parts
    .flat()
    .sort((a, b) => a.at - b.at)
    .map(({ text }) => text);
const leases = during(0, 900, 1, { verb: 'update', resource: 'leases', user: 'system:node:a' });
const judged = (log) => report({ 'audit.log': log }, 1 << 16);

test.each([
  [
    'writes that hang',
    () => during(300, 330, 1, { verb: 'create', code: null }),
    '30 requests of web to create configmaps were received and never answered',
  ],
  ['more that hang than are remembered', () => during(300, 360, 200, { code: null }), '12,000 requests'],
  ['mostly 401', () => during(300, 420, 4, { code: 401 }), 'denied with 401'],
  ['mostly 403', () => during(300, 420, 4, { code: 403 }), 'denied with 403'],
  ['watches that get 401', () => during(300, 420, 4, { code: 401, verb: 'watch' }), 'denied with 401'],
  [
    'ten minutes not ready',
    () => during(200, 800, 0.1, { resource: '/readyz', code: 500 }),
    'get /readyz failed with 500',
  ],
  [
    'lists of a cache that never fills',
    () => during(0, 900, 0.2, { verb: 'list', code: 429, reason: 'TooManyRequests' }),
    'turned away with 429',
  ],
  [
    'lists that the queues reject slowly',
    () => during(0, 900, 0.2, { verb: 'list', code: 429 }),
    'turned away with 429',
  ],
  ['watches that fail', () => during(300, 420, 1, { verb: 'watch', code: 500 }), 'watch configmaps'],
  [
    'a rare write that always fails',
    () => during(0, 900, 0.02, { verb: 'create', code: 500 }),
    '18 of 18 requests',
  ],
  ['every read at 900 ms', () => during(300, 420, 1, { ms: 900 }), 'usually took 900 ms'],
  [
    'slow lists in a namespace',
    () => during(300, 360, 0.25, { verb: 'list', ms: 6000, namespaced: true }),
    'were slow',
  ],
])('an audit log with %s warns, though leases are renewed', async (_what, fault, words) => {
  const { status, outcomes } = await judged(logOf(leases, fault()));
  expect(status).toBe('warning');
  expect(outcomes.map(({ detail }) => detail).join()).toContain(words);
});

test.each([401, 403, 429, 500])('a short log of nothing but %i warns', async (code) => {
  expect((await judged(logOf(during(0, 5, 8, { code, reason: 'Any' })))).status).toBe('warning');
});

test('a busy log whose answers stop warns', async () => {
  const log = logOf(during(0, 30, 100), during(30, 31, 16, { code: null }), request(36_000, { code: null }));
  expect((await judged(log)).headline).toContain(
    '16 requests of web to get configmaps were received and never answered',
  );
});

test('an episode is given with its times', async () => {
  const { outcomes } = await judged(logOf(leases, during(300, 331, 1, { verb: 'create', code: 500, ms: 0 })));
  expect(outcomes[0].detail).toMatch(/from 2026-03-09T10:05:00\S* to 2026-03-09T10:05:30/);
});

test.each([
  ['requests under way at its end', () => during(898, 900, 4, { code: null })],
  ['a few lost at a restart', () => during(300, 301, 4, { code: null })],
  ['open watches', () => during(0, 100, 1, { verb: 'watch', staysOpen: true })],
  ['watches that end after minutes', () => during(0, 100, 1, { verb: 'watch', ms: 400_000 })],
  ['watches that expire', () => during(0, 900, 1, { verb: 'watch', code: 410 })],
  ['open consoles', () => during(0, 100, 1, { verb: 'create', resource: 'pods/exec', code: null })],
  ['one client without a grant', () => during(0, 900, 0.5, { verb: 'list', code: 403 })],
  ["a balancer's anonymous checks", () => during(0, 900, 2, { resource: '/healthz', code: 401 })],
  [
    'a drain',
    () =>
      during(0, 900, 1, { verb: 'create', resource: 'pods/eviction', code: 429, reason: 'TooManyRequests' }),
  ],
  [
    'absent objects and conflicts',
    () => [...during(0, 900, 1, { code: 404 }), ...during(0, 900, 1, { verb: 'update', code: 409 })],
  ],
  ['one long read among quick ones', () => [...during(0, 900, 1), ...request(5000, { ms: 50_000 })]],
  ['large lists', () => during(300, 360, 0.25, { verb: 'list', ms: 6000 })],
  ['a graceful shutdown', () => during(300, 430, 1, { resource: '/readyz', code: 500 })],
  [
    'a start',
    () => [
      ...during(0, 20, 1, { resource: '/readyz', code: 500 }),
      ...during(0, 5, 20, { verb: 'list', code: 403 }),
      ...during(0, 10, 20, { verb: 'watch', code: 429, reason: 'TooManyRequests' }),
    ],
  ],
])('an audit log with %s is OK', async (_what, lookAlike) => {
  expect(await judged(logOf(leases, lookAlike()))).toMatchObject({ status: 'ok', findings: [] });
});

test.each([
  ['that ends in requests with no answer', () => logOf(during(0, 60, 1), during(60, 61, 16, { code: null }))],
  ['whose policy logs no answers', () => logOf(during(0, 60, 1, { code: null }))],
])('an audit log %s is unknown', async (_what, log) => {
  expect((await judged(log())).status).toBe('unknown');
});

const webhookDown = (from, to) =>
  during(from, to, 1, {
    verb: 'create',
    resource: 'pods',
    code: 500,
    message:
      'Internal error occurred: failed calling webhook "check.policy.test": failed to call webhook: Post "https://policy.shop.svc:443/?timeout=10s": no endpoints available for service "policy"',
  });

test.each([
  ['as it was written', (text) => text],
  ['in another order of fields', (text) => JSON.stringify({ verb: '', ...JSON.parse(text) })],
])('a failing webhook is named from an audit log %s', async (_what, rewritten) => {
  const { headline } = await judged(logOf(leases, webhookDown(700, 900)).map(rewritten));
  expect(headline).toContain('Calls to the webhook check.policy.test fail: no endpoints available');
});

test('a webhook that failed only in a rotated part of the log is over', async () => {
  const files = {
    'audit-2026-03-09T10-02-00.000.log': logOf(during(0, 120, 1), webhookDown(0, 120)),
    'audit.log': logOf(during(120, 1200, 1)),
  };
  const { findings } = await report(files, 1 << 16);
  expect(findings.find(({ id }) => id === 'webhook-failing')!.summary).toMatch(/ended|until|over/);
});

test("a policy's denial that quotes a failed call is no failing webhook", async () => {
  const denied = {
    verb: 'create',
    code: 400,
    message: 'denied the request: failed calling webhook "a.test"',
  };
  expect(await judged(logOf(leases, during(700, 900, 1, denied)))).toMatchObject({
    status: 'ok',
    findings: [],
  });
});

const flood = (from) =>
  during(from, from + 20, 100, { verb: 'list', resource: 'pods', user: 'backup', ms: 400 });

test("a flood is named though its lines alternate with another server's, 40 s apart", async () => {
  const other = logOf(during(60, 80, 100));
  const log = logOf(flood(100)).flatMap((line, index) => [line, other[index]]);
  expect(troubles(await judged(log))).toEqual(['client-overload@backup']);
});

test('a flood is named after 20,000 other users', async () => {
  const users = Array.from({ length: 25_000 }, (_, n) =>
    request(n * 4, { user: `user-${n}` }).slice(1),
  ).flat();
  expect(troubles(await judged(logOf(users, flood(90))))).toEqual(['client-overload@backup']);
});
