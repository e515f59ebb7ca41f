import { describe, expect, test } from 'vitest';
import { reportOf } from '../../../src/core/report.ts';
import {
  errorPage,
  overviewPage,
  planListPage,
  planPage,
  playbookPage,
  recallPage,
  reportPage,
  startingPage,
} from '../../../src/outputs/report/html/pages.ts';
import { incidentFile, incidentPage } from '../../../src/outputs/report/html/incident.ts';
import { playbookIds } from '../../../src/outputs/report/playbooks.ts';
import { renderReport } from '../../../src/outputs/report/render.ts';
import { hour, id, now, writtenCluster } from '../../support/cluster.ts';
import { historyView } from './history-view.ts';
import { planHint } from '../../../src/outputs/report/html/plan.ts';
import { fragmented, incident, live, markup, planOf, tainted } from './samples.ts';

const history = (range?: '24h' | '7d') =>
  historyView(['etcd1', 'etcd2'], ['master-01', 'master-02'], now, range);
const all = (page: string, pattern: RegExp) => [...page.matchAll(pattern)].map((match) => match[1]!);
const words = (page: string) =>
  page
    .replace(/<(style|script)[^]*?<\/\1>/g, '')
    .replace(/<[^>]*>/g, ' ')
    .replace(/\s+/g, ' ');

describe('text from a cluster stays text', () => {
  const report = tainted(incident(), markup);
  const view = tainted(history(), markup);
  const plan = (state?: 'in-progress') => tainted(planOf(fragmented().report(), state), markup);
  const nothing = { found: false, reason: 'not-kept', before: now, after: null } as const;

  test.each<[string, () => string | Promise<string>]>([
    ['report', () => reportPage(report, view, plan(), { ...live, historyProblem: markup })],
    ['past', () => recallPage(markup, now, { found: true, report }, view, live)],
    ['unrecorded past', () => recallPage(markup, now, nothing, null, live)],
    ['overview', () => overviewPage([{ name: markup, report, stale: true }], 1000)],
    ['start', () => startingPage(markup, live)],
    ['plan', () => planPage({ ...plan('in-progress'), problem: markup }, live)],
    ['incident', () => incidentPage(markup, { incident: view.incidents[0], view, report }, now)],
    ['exported', () => incidentFile(markup, { incident: view.incidents[0], view, report }, now)],
    ['error', () => errorPage(404, markup)],
    ['file', () => renderReport(reportOf([report, report]), 'html')],
  ])('on the %s page', async (_name, render) => {
    const page = await render();
    expect(page).toContain('&quot;&#39;&gt;&lt;img src=x');
    expect(page).not.toMatch(/<img|<script>alert|"'>/);
  });
});

describe('the report page', () => {
  test.each([undefined, '24h', '7d'] as const)('has every section, and no hole in its text (%s)', (range) => {
    const page = reportPage(incident(), history(range), planOf(incident()), live);
    expect(all(page, /<section id="(\w+)"/g).join(' ')).toBe(
      'verdict findings suspects masters database requests network memory restarts preflight changes figures incidents history plan gaps',
    );
    const main = page
      .split('<main>')[1]!
      .split('</main>')[0]
      .replace(/data-(?:chart|points|plots)="[^"]*"/g, '');
    expect(main).not.toMatch(/NaN|Infinity|undefined|(?<!\/dev\/)null|\[object/);
  });

  test('gives the worst value of each line, its time and its outage, in words', () => {
    const values = (...first) => [...first, ...Array(120 - first.length).fill(null)];
    const view = {
      ...history(),
      series: [
        { signal: 'readMs', subject: 'etcd1', values: values(3, null, 1200, 20) },
        { signal: 'etcdDown', subject: 'etcd2', values: values(null, 1, 1) },
        { signal: 'memoryAvailableBytes', subject: 'master-01', values: values(4e9, 3e8, 2e9) },
      ],
    };
    const clock = (point) => new Date(view.from + point * 30_000).toISOString().slice(11, 19);
    const page = words(reportPage(incident(), view, null, live));
    expect(page).toContain(`highest master-01 1.2 s ${clock(2)} master-02 down ${clock(1)} `);
    expect(page).toContain(`lowest master-01 300 MB ${clock(1)} `);
    expect(page).toMatch(/planeprobe was not running from [\d :-]+ UTC to [\d :-]+ UTC/);
  });

  test("an incident's page leads with the chart of its cause, and gives its own worst and not a neighbour's", () => {
    const view = history();
    const spiked = (own, other) => Array(120).fill(5).with(80, own).with(92, other);
    view.series = [
      { signal: 'readMs', subject: 'etcd1', values: spiked(40, 900) },
      { signal: 'etcdDown', subject: 'etcd1', values: Array(120).fill(null).with(93, 1) },
      { signal: 'webhookMs', subject: 'policy.example', values: spiked(1200, 5) },
    ];
    const lead = { id: 'webhook-slow', subject: 'policy.example', role: 'cause', summary: 'It is slow.' };
    const detail = { incident: { ...view.incidents[0], lead }, view, report: incident() };
    expect(words(incidentPage('prod', detail, now))).toMatch(
      /Webhook call .* policy\.example 1\.2 s .* etcd read .* highest master-\d+ 40 ms [\d:]+ (?!down)/,
    );
  });

  test.each([
    [
      'that a fault is over',
      {},
      null,
      /Over: Master short of memory: master-02 ?\. It lasted 9 minutes, until/,
    ],
    ['that it seems so while it clears', { clearing: true }, null, /Seems to be over: Master short/],
    ['that too beside an old warning', {}, { start: 0 }, /Over: Master short/],
    ['nothing of it beside a newer fault', {}, { start: now - 1000 }, undefined],
    ['nothing of an end that it did not see', { interrupted: true }, null, undefined],
    ['nothing of it a day later', { start: now - 25 * hour, end: now - 24 * hour }, null, undefined],
  ])('says %s', (_name, changes, other, expected) => {
    const view = history();
    const [first] = view.incidents;
    view.incidents = [{ ...first, ...changes }, ...(other ? [{ ...first, id: 2, end: null, ...other }] : [])];
    const page = words(reportPage(writtenCluster().report(), view, null, live));
    if (expected) expect(page).toMatch(expected);
    else expect(page).not.toMatch(/over:/i);
  });

  test('says when its data is stale, in its title too', () => {
    const page = (stale: boolean) =>
      reportPage(writtenCluster().report(), null, null, { ...live, now: now + 2 * hour, stale });
    expect(words(page(true))).toMatch(/Stale: prod .*Stale data\. The last round ended 2 hours ago/);
    expect(words(page(false))).not.toContain('Stale');
  });

  test('offers no defrag for files', () => {
    const report = fragmented().report();
    expect(reportPage(report, null, planOf(report), live)).toContain('data-copy>');
    expect(reportPage({ ...report, origin: 'files' }, null, planOf(report), live)).not.toContain(
      'data-copy>',
    );
  });
});

test('the overview is worst first, and a stale or starting cluster is not well', () => {
  const ok = writtenCluster().report();
  const page = overviewPage(
    [
      { name: 'a-well', report: ok, stale: false },
      { name: 'b-stale', report: ok, stale: true },
      { name: 'c-starting', report: null, stale: false },
      { name: 'd-slow', report: incident(), stale: false },
    ],
    15_000,
  );
  expect(all(page, /href="report\?cluster=([\w-]+)"/g)).toEqual([
    'd-slow',
    'b-stale',
    'c-starting',
    'a-well',
  ]);
  expect(page).toContain('<h1>1 warning, 2 unknown, 1 OK</h1>');
});

describe('the plan page', () => {
  const report = fragmented().report();

  test('gives each command, and the one that approves it', () => {
    const plan = planOf(report);
    const commands = all(planPage(plan, live), /<pre><code>([^<]*)/g).map((text) =>
      text.replaceAll('&quot;', '"').replaceAll('&#39;', "'").replaceAll('&amp;', '&'),
    );
    expect(commands[0]).toContain(`planeprobe plan approve ${plan.current.id} `);
    expect(commands.slice(1)).toEqual(plan.current.steps.map(({ command }) => command));
  });

  test('sets the prediction beside what happened', () => {
    const page = words(planPage(planOf(report, 'in-progress'), live));
    expect(page).toMatch(
      /etcd2 etcd3 State done .*waiting Gain, predicted 110 MB 110 MB Gain, actual 108 MB – /,
    );
    expect(page).toContain('Pause, predicted 2 s 2 s Pause, actual not measured – ');
    expect(page).toContain('Approved by alice');
    expect(page).not.toContain('plan approve');
  });

  test('tells how to get the script until the run starts', () => {
    expect(planPage(planOf(report, 'approved'), live)).toContain('plan approve');
  });

  test('puts a blocked plan before a run that went well', () => {
    const { current } = planOf(fragmented().fail(['etcd-status'], id(3), 'refused').report());
    const page = words(planPage({ ...planOf(report, 'done'), current }, live));
    expect(page).toMatch(/Blocked .*The last approved plan Done/);
  });

  test('is hinted at in the list of clusters, which links to it', () => {
    const listed = [{ name: 'prod', report, stale: false, planHint: planHint(planOf(report)) }];
    expect(words(overviewPage(listed, 1000))).toContain('A defrag plan is ready');
    expect(planListPage(listed, 1000)).toContain('href="plan?cluster=prod"');
    expect(
      planHint(
        planOf(
          fragmented()
            .set('etcd-status', id(1), { alarms: ['CORRUPT'] })
            .report(),
        ),
      ),
    ).toBeNull();
  });

  test('gives no command while it is blocked, even if it was approved', () => {
    const { current } = planOf(
      fragmented().fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(3), 'refused').report(),
    );
    for (const { approved } of [planOf(report), planOf(report, 'in-progress')]) {
      if (approved) approved.progress.blockers = current.blockers;
      const page = planPage({ current, approved, problem: null }, live);
      expect(page).toContain('notice critical');
      expect(page).not.toContain('data-copy>');
    }
  });
});

describe('the single file', () => {
  test.each([1, 2])(
    'with %i clusters links only to its own anchors, each of which exists once',
    async (count) => {
      const clusters = Array.from({ length: count }, (_, index) => ({ ...incident(), name: `c${index}` }));
      const page = await renderReport(reportOf(clusters), 'html');
      const anchors = all(page, / id="([^"]*)"/g).map((name) => `#${name}`);
      const links = all(page, /(?:href|src)="([^"]*)"/g);
      expect(links).toContain('#playbook-master-memory-low');
      expect(links.filter((link) => !anchors.includes(link))).toEqual(['data:,']);
      expect(new Set(anchors).size).toBe(anchors.length);
      expect(page).not.toContain('fetch(');
    },
  );
});

test.each(playbookIds())('the page of %s links only to playbooks that are served', (name) => {
  const links = all(playbookPage(name)!.split('<main>')[1]!, /href="(?!https:)([^"#?]*)/g);
  expect(links.filter((link) => !playbookIds().includes(link))).toEqual([]);
});
