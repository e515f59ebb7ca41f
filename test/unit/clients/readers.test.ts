import { describe, expect, test } from 'vitest';
import {
  announcedEvent,
  eventOf,
  parseAuditLine,
} from '../../../src/features/clients/readers/audit-event.ts';
import { troubles } from '../../support/cli.ts';
import { read, report } from '../analyze/support.ts';
import { captured, culprit, victim } from './support.ts';

describe('a priority-and-fairness dump', () => {
  const dump = captured('1.34-lists.dump.gz');
  const first = dump.slice(0, dump.indexOf('PriorityLevelName', 1));
  const columns = (keep: (index: number) => boolean) =>
    first.replace(/^.+$/gm, (row) =>
      row
        .split(',')
        .filter((_, index) => keep(index))
        .join(','),
    );

  test.each([
    ['several of 1.34', dump],
    ['several of 1.30', captured('1.30-lists.dump.gz')],
    ['one', first],
    ['a grep', first.slice(first.indexOf('\n') + 1)],
    ['a quoted one with CRLF', first.replace(/^(?=.)/gm, '> ').replaceAll('\n', '\r\n')],
    ['the columns of 1.20', columns((index) => index < 6 || index > 9)],
  ])('%s names the client and no Secret', async (_, text) => {
    const result = await report({ 'dump.txt': text });
    expect(troubles(result)).toEqual([`client-overload@${culprit}`, 'apiserver-throttling@dump.txt']);
    expect(result.headline).toContain('lists secrets');
    expect(JSON.stringify([result, await read({ 'dump.txt': text })])).not.toContain('private-');
  });

  test('a name with commas stays whole', async () => {
    const { clients } = await report({ 'dump.txt': first.replaceAll(culprit, 'CN=sync, O=backup') });
    expect(clients[0]).toMatchObject({ user: 'CN=sync, O=backup', verb: 'list', resource: 'secrets' });
  });

  test('without the details, it gives the user and says how to get the rest', async () => {
    const { clients, inputs } = await report({ 'dump.txt': columns((index) => index < 10) });
    expect([clients[0].user, inputs![0].notes]).toEqual([
      culprit,
      [expect.stringContaining('includeRequestDetails')],
    ]);
  });

  test('of the levels alone, it gives the level that queues', async () => {
    const { findings } = await report({ levels: captured('1.34-lists.levels.txt') });
    expect(findings).toMatchObject([
      { id: 'apiserver-throttling', summary: expect.stringContaining('workload-low') },
    ]);
  });

  test('a calm one is no proof of health', async () => {
    expect(await report({ dump: captured('1.34-calm.dump.gz') })).toMatchObject({
      status: 'unknown',
      findings: [],
    });
  });
});

describe('an audit log', () => {
  const lines = captured('audit-1.30.log.gz').trimEnd().split('\n');
  const between = (from: string, to: string) =>
    lines.filter((line) => {
      const second = JSON.parse(line).stageTimestamp.slice(17);
      return second >= from && second < to;
    });
  const [calm, flood] = [between('01', '07'), between('11', '20')];
  const changed = (all: string[], change: (event) => unknown) =>
    all.map((line) => {
      const event = JSON.parse(line);
      change(event);
      return JSON.stringify(event);
    });

  test('read in place, each line gives what a JSON parser makes of it', () => {
    const full = (record) => ('event' in record ? [record.id, announcedEvent(record)] : record);
    for (const line of lines)
      expect(full(parseAuditLine(line)), line).toEqual(full(eventOf(JSON.parse(line))));
  });

  test('ranks users by time, with the counts and sums of its lines', async () => {
    const own = flood
      .map((line) => JSON.parse(line))
      .filter((it) => it.stage === 'ResponseComplete' && it.user.username === culprit);
    const seconds =
      own.reduce(
        (all, it) => all + Date.parse(it.stageTimestamp) - Date.parse(it.requestReceivedTimestamp),
        0,
      ) / 1000;
    const { clients } = await report({ 'audit.log': flood });
    expect(clients[0]).toMatchObject({
      user: culprit,
      verb: 'list',
      logged: { requests: own.length, seconds },
    });
    expect(clients.find(({ user }) => user === victim)).toBeDefined();
  });

  const sorted = (line: string) => Object.fromEntries(Object.entries(JSON.parse(line)).sort());
  test.each([
    ['as written', flood],
    ['with sorted keys', flood.map((line) => JSON.stringify(sorted(line)))],
    ['as jq prints it', flood.map((line) => JSON.stringify(JSON.parse(line), null, 2))],
    [
      'as an EventList',
      [JSON.stringify({ kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items: flood.map(sorted) })],
    ],
    ["after a node's name", flood.map((line) => `master-1 ${line}`)],
    ['from a container', flood.map((line) => `2026-05-01T00:00:00.000000001Z stdout F ${line}`)],
    [
      'with bodies',
      changed(flood, (it) => (it.requestObject = { user: { username: 'x' }, stageTimestamp: 'private-' })),
    ],
  ])('%s, it names the flood and no Secret', async (_, text) => {
    const result = await report({ 'audit.log': text }, 1 << 16);
    expect(troubles(result)[0]).toBe(`client-overload@${culprit}`);
    expect(result.headline).toContain('lists secrets');
    expect(JSON.stringify(result)).not.toContain('private-');
  });

  test('a short flood is not lost in hours of calm, and is said to have ended', async () => {
    const hours = ['01', '02', '03'].flatMap((hour) =>
      calm.map((line) => line.replaceAll('T00:', `T${hour}:`)),
    );
    const { findings } = await report({ log: [...flood, ...hours] }, 1 << 16);
    expect(findings[0]).toMatchObject({ subject: culprit, ended: expect.stringContaining('T00:21') });
  });

  test.each([
    [40, 25, [`client-overload@${culprit}`]],
    [30, 10, [`client-overload@${culprit}`]],
    [40, 2, []],
    [2, 25, []],
  ])(
    '%i connections with %i quick lists each, and no word of a queue, give %j',
    async (connections, each, expected) => {
      const list = JSON.parse(flood.find((line) => line.includes(culprit) && line.includes('"list"'))!);
      const at = (ms: number) => new Date(Date.parse(list.stageTimestamp) + ms).toISOString();
      // One lone list comes first, so the others fill only the end of a stretch.
      const log = Array.from({ length: connections * each + 1 }, (_, n) => {
        const began = n === 0 ? -5000 : (n * 400) / connections;
        const times = { requestReceivedTimestamp: at(began), stageTimestamp: at(began + 400) };
        return JSON.stringify({
          ...list,
          ...times,
          ...(n === 0 && { user: { username: victim } }),
          stage: 'ResponseComplete',
          annotations: {},
          responseStatus: { code: 200 },
        });
      });
      expect(troubles(await report({ log }))).toEqual(expected);
    },
  );

  test('a calm one is OK, and a few lines are unknown', async () => {
    expect(await report({ log: calm })).toMatchObject({ status: 'ok', findings: [] });
    expect((await report({ log: calm.slice(0, 6) })).status).toBe('unknown');
  });

  test.each([
    [504, 'ok'],
    [500, 'warning'],
  ])('quick answers of %i are %s, since the first are clients that hung up', async (code, status) => {
    const answered = changed(calm, (it) => (it.responseStatus = { metadata: {}, status: 'Failure', code }));
    expect((await report({ log: answered })).status).toBe(status);
  });

  test('slow requests accuse no client, and say where the time went', async () => {
    const slow = changed(calm, (it) => {
      if (it.user.username !== victim) return;
      it.requestReceivedTimestamp = new Date(Date.parse(it.stageTimestamp) - 2000).toISOString();
      it.annotations = {
        'apiserver.latency.k8s.io/total': '2s',
        'apiserver.latency.k8s.io/validating-webhook': '1.9s',
      };
    });
    const result = await report({ log: slow });
    expect(troubles(result)).toEqual(['cause-not-found@files']);
    expect(result.headline).toContain('validating webhooks (95%)');
  });

  test('ever new users keep the observation small, and are still counted', async () => {
    const line = calm.find((it) => it.includes(victim) && it.includes('ResponseComplete'))!;
    const many = Array.from({ length: 21_000 }, (_, n) => line.replace(victim, `user-${n}`));
    const [{ whole }] = (await read({ log: many }, 1 << 16)).values('apiserver-clients');
    expect([whole!.requests, whole!.flows.length]).toEqual([21_000, 41]);
  });
});
