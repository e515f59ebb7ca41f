import { expect, test } from 'vitest';
import { progressPrinter } from '../../../src/app/cli/check-progress.ts';
import { address, server, writtenCluster } from '../../support/cluster.ts';

function linesFor(...clusters: ReturnType<typeof writtenCluster>[]) {
  const lines: string[] = [];
  const print = progressPrinter(false, (line) => lines.push(line));
  for (const cluster of clusters) print(cluster.report());
  return lines;
}

test('a healthy cluster prints nothing, also before anything is measured', () => {
  expect(linesFor(writtenCluster().without(/./), writtenCluster({ rounds: 1 }), writtenCluster())).toEqual(
    [],
  );
});

test('each trouble is printed once, as plain text', () => {
  const unready = () => writtenCluster().set('apiserver-ready', server(2), { ready: false });
  const silent = unready().fail(['host-memory', 'host-cpu'], address(3), 'timeout', 'no answer\u001b[2J');
  const lines = linesFor(unready(), silent, silent);
  expect(lines).toEqual([
    '  So far: the API server on master-02 is not ready\n',
    expect.stringMatching(/^ {2}So far: master-03: no answer/),
  ]);
  expect(lines.join()).not.toContain('\u001b');
});
