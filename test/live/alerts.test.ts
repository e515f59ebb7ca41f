import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import parseDuration from 'parse-duration';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  faults,
  needs,
  program,
  request,
  run,
  startAlertmanager,
  startLab,
  startPrometheus,
  waitFor,
} from '../lab/index.ts';
import type { Alertmanager, Lab, Prometheus } from '../lab/index.ts';
import { panelQueries, readYaml, ruleFiles, ruleTestFiles } from '../support/alerts.ts';
import { despiteLoad, fullAccess } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { serve } from '../support/served.ts';

describe.runIf(needs('promtool'))('promtool', () => {
  test.concurrent.for(ruleTestFiles)('passes %s', async (file, { expect }) => {
    expect((await run([program('promtool'), 'test', 'rules', file])).stdout).toContain('SUCCESS');
  });

  test('accepts the example config and the rules that it loads', async () => {
    const { stdout } = await run([program('promtool'), 'check', 'config', 'alerts/examples/prometheus.yml']);
    expect(stdout).toContain(`SUCCESS: ${ruleFiles.length} rule files found`);
  });
});

/**
 * The shipped rules for a round every second instead of every 15: only their waits differ. The pages that
 * EtcdMemberDown inhibits still come 15 s after it, since a lead of one second would be a race.
 */
function hurried(file: string, dir: string): string {
  const copy = join(dir, basename(file));
  const text = readFileSync(file, 'utf8')
    .replace(/(?<=^ +(?:for|interval): )\w+$/gm, (wait) => {
      const seconds = parseDuration(wait)! / 1000;
      return `${Math.ceil(seconds / 15) + (seconds > 90 ? 15 : 0)}s`;
    })
    .replace('[2m:15s]', '[24s:3s]');
  writeFileSync(copy, text);
  return copy;
}

describe.runIf(needs('lab', 'kube-apiserver', 'prometheus', 'alertmanager'))(
  'Prometheus and Alertmanager',
  () => {
    let lab: Lab;
    let url: string;
    let prometheus: Prometheus;
    let alertmanager: Alertmanager;

    beforeAll(async () => {
      const { inhibit_rules } = readYaml('alerts/examples/alertmanager.yml');
      [lab, alertmanager] = await Promise.all([
        startLab({ apiservers: 1 }),
        startAlertmanager({ inhibit_rules }),
      ]);
      ({ url } = await serve(lab, { ...fullAccess(lab), thresholds: despiteLoad }));
      const rules = ruleFiles.map((file) => hurried(file, lab.dir));
      prometheus = await startPrometheus({ targets: [url], ruleFiles: rules, alertmanager });
      await waitFor(async () => (await prometheus.query('planeprobe_apiserver_up == 1')).length > 0);
    });
    afterAll(() => Promise.all([prometheus?.stop(), alertmanager?.stop(), lab?.stop()]));

    test("every panel's query is valid, and those on etcd have data", async () => {
      await eventually(async () => {
        for (const query of panelQueries) {
          const result = await prometheus.query(query.replaceAll('$cluster', 'lab'));
          if (/_status|_db_size|_quorum|_etcd_read|_rounds/.test(query))
            expect(result, query).not.toEqual([]);
        }
      });
    });

    test('a killed member pages once, with working links, and resolves', { timeout: 300_000 }, async () => {
      const subject = lab.member(1).host.name;
      // On a busy machine the cluster may really have been slow a moment ago, which pages too.
      const calm = async () =>
        (
          await prometheus.query(
            `max(max_over_time(planeprobe_control_plane_slow[24s])) == 0 unless on () ALERTS{severity="critical"}`,
          )
        ).length > 0;
      await waitFor(calm, { what: 'a calm cluster', timeoutMs: 120_000 });
      const earlier = alertmanager.received.length;
      const pages = (status: string) =>
        alertmanager.received
          .slice(earlier)
          .filter(
            (it) =>
              it.status === status && it.labels.severity === 'critical' && it.labels.subject === subject,
          );
      const undo = await faults.killedMember(lab.member(1));
      onTestFinished(() => lab.member(1).daemon.start());

      const page = await waitFor(() => pages('firing')[0], { what: 'a page', timeoutMs: 60_000 });
      expect(page.labels).toMatchObject({ alertname: 'EtcdMemberDown', cluster: 'lab' });
      expect(await request(page.annotations.runbook_url!)).toContain('<h1>etcd member down</h1>');
      expect(await request(page.annotations.report_url!)).toContain(`${subject} is down`);

      // Its API server hangs with it. That page fires too, and is held back.
      const held = `${alertmanager.url}/api/v2/alerts?active=false&filter=subject=${subject}`;
      await waitFor(async () => /"(ApiServerDown|ControlPlaneSlow)"/.test(await request(held)), {
        what: 'the inhibition',
        timeoutMs: 60_000,
      });
      expect(pages('firing').map(({ labels }) => labels.alertname)).toEqual(['EtcdMemberDown']);

      await undo();
      const resolved = await waitFor(() => pages('resolved')[0], {
        what: 'the resolution',
        timeoutMs: 60_000,
      });
      expect(resolved.labels).toEqual(page.labels);
    });
  },
);
