import { expect, test } from 'vitest';
import { metrics } from '../../../src/app/server/metrics/table.ts';
import { familiesOf } from '../../../src/core/mapping.ts';
import { reportOf } from '../../../src/core/report.ts';
import { listed } from '../../../src/features/features.ts';
import { readingsOf } from '../../../src/outputs/history/signals.ts';
import { renderReport } from '../../../src/outputs/report/render.ts';
import { gets, withPages } from '../../support/figures.ts';

test("one entry puts the API server's open files into the report, the charts, the metrics and the queries", async () => {
  const files = (open: number) => ({ process_open_fds: open, process_max_fds: 1024 });
  // The test's pages add up their rounds, so a gauge is given in the last one alone.
  const report = withPages((n, back) => ({
    ...(n === 2 && gets(150, 400)),
    ...(back === 0 && files(n === 2 ? 1024 : 128)),
  })).report();

  expect(report.findings[0]).toMatchObject({
    component: 'apiserver',
    resource: 'files',
    subject: 'master-02',
  });
  expect(await renderReport(reportOf([report]), 'html')).toContain('API server open files, of its limit');
  expect(readingsOf(report)).toContainEqual(['apiserver_open_files_ratio', 'master-01', 12.5, undefined]);
  const metric = metrics.find(({ name }) => name === 'planeprobe_apiserver_open_files_ratio');
  expect(metric.samples({ cluster: { round: { report } } })).toContainEqual([{ apiserver: 'master-02' }, 1]);
  expect(familiesOf(listed(({ mappings }) => mappings))).toContain('process_max_fds');
});
