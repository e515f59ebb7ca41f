import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { reportOf, type ClusterReport } from '../../../src/core/report.ts';
import { renderReport } from '../../../src/outputs/report/render.ts';
import { table, wrap } from '../../../src/outputs/report/text/terminal.ts';
import { address, id, writtenCluster } from '../../support/cluster.ts';
import { fragmented, incident, tainted } from './samples.ts';

const text = (...clusters: ClusterReport[]) => renderReport(reportOf(clusters), 'text');
const widest = (output: string) => Math.max(...output.split('\n').map((line) => [...line].length));

describe('the terminal report', () => {
  test('opens with the verdict, the cause, what is ruled out and the next step', async () => {
    const top = (await text(incident())).split('\nFindings')[0]!;
    expect(top).toMatch(/^WARNING prod: /);
    expect(top).toMatch(/^Slow now +Yes, through master-02$/m);
    expect(top).toMatch(/^Suspected +Master short of memory: master-02$/m);
    expect(top).toMatch(/^Ruled out +disk, database, requests, network, CPU/m);
    expect(top).toMatch(/^Next +Give master-02 more memory/m);
  });

  test('shows the numbers, marks the bad ones without colour, and names the playbook', async () => {
    const output = await text(incident());
    expect(output).toMatch(/Memory available +9 GB +420 MB ! +9 GB\n/);
    expect(output).toMatch(/Disk free +30 GB +30 GB +not measured\n/);
    expect(output).toMatch(/etcd1 +210 MB +100 MB +52% +2.15 GB +9.8%\n/);
    expect(output).toMatch(/LIST pods +41 +203 ms +100 kB\n/);
    expect(output).toMatch(/API server restarts +0 +40 +0\n/);
    expect(output).toContain('(one way)');
    expect(output).toContain('planeprobe playbook master-memory-low');
    expect(output.match(/planeprobe playbook etcd-fragmented/g)).toHaveLength(1);
  });

  test.each([
    [writtenCluster(), /^Next +Nothing to do\.$/m],
    [fragmented(), /^Next +Nothing urgent\. [^`]*free[^`]*`planeprobe\s+plan`/m],
  ])('asks for no action that a well cluster does not need (%#)', async (cluster, next) => {
    const output = await text(cluster.report());
    expect(output).toMatch(next);
    expect(output).not.toMatch(/^(Cause|Suspected) /m);
  });

  test('says what etcd access alone leaves unmeasured', async () => {
    const output = await text(
      writtenCluster()
        .without(/host|process|ping|sockets|apiserver|log/)
        .report(),
    );
    expect(output).toMatch(/^Not measured +.*memory/m);
    expect(output).toMatch(/Not measured on any master:[^.]*Memory\s+available/);
    expect(output).not.toMatch(/^Peer network$/m);
  });

  test('marks only the paths that a finding rests on', async () => {
    const cluster = writtenCluster();
    for (const peer of [1, 3]) {
      const lossy = { '2380-40000': { segments: 150, retransmits: 30, rttMs: 0.5 } };
      cluster.set('peer-sockets', address(2), lossy, { peer: address(peer) });
    }
    const paths = (await text(cluster.report()))
      .split('\n')
      .filter((line) => /^ {2}master-0\d – /.test(line));
    expect(paths.map((line) => line.split('!').length - 1)).toEqual([1, 0, 1]);
  });

  test('lists several clusters worst first', async () => {
    const down = writtenCluster()
      .fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(3), 'refused')
      .report();
    const output = await text(
      { ...writtenCluster().report(), name: 'a' },
      { ...incident(), name: 'b' },
      { ...down, name: 'c' },
    );
    expect(output.match(/^[A-Z]+ \w:/gm)!.slice(0, 3)).toEqual(['CRITICAL c:', 'WARNING b:', 'OK a:']);
  });

  test('tells how each file was read', async () => {
    const inputs = [
      { file: 'etcd.log', takenFor: ['etcd log'], lines: 1200, linesUsed: 41, notes: [] },
      { file: 'cat.jpg', takenFor: [], lines: 0, linesUsed: 0, notes: ['it is not text'] },
    ];
    const output = await text({ ...incident(), origin: 'files', inputs });
    expect(output).toMatch(/etcd.log +etcd log +41 of 1,200\n/);
    expect(output).toMatch(/cat.jpg +not understood +0 of 0\n +- cat.jpg: it is not text\./);
    expect(output).not.toContain('Slow now');
  });

  test.each([3, 5, 7])('fits 80 columns with %i masters and long names', async (masters) => {
    const output = await text(tainted(incident(masters), '.a-very-long-name'.repeat(6)));
    expect(widest(output)).toBeLessThanOrEqual(80);
    expect(output).toContain(`master-0${masters}`);
  });

  test('lets no control character through', async () => {
    const output = await text(tainted(incident(), '\u001b[2J\u009b\u0007\r\nOK prod:\u202e'));
    expect(output.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(output).toContain('\ufffd[2J');
  });
});

test('wrapping and tables lose no character and keep within 80 columns', () => {
  const letters = (value: string) => [...value.replace(/\s/g, '')].sort().join('');
  const words = fc.string({ maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(fc.array(words, { minLength: 1, maxLength: 6 }), (cells) => {
      for (const lines of [
        wrap(cells.join(' '), { indent: 4 }),
        table({ head: cells.map(() => ''), rows: [cells] }),
      ]) {
        expect(widest(lines.join('\n'))).toBeLessThanOrEqual(80);
        expect(letters(lines.join(''))).toBe(letters(cells.join('')));
      }
    }),
    { seed: 5, numRuns: 40 },
  );
});

test('a command in a sentence is not broken across lines', () => {
  expect(wrap(`${'word '.repeat(13)}\`planeprobe plan --all\`.`).at(-1)).toBe('`planeprobe plan --all`.');
});

test('JSON holds the whole report, and a playbook for each finding', async () => {
  const report = reportOf([incident()]);
  const parsed = JSON.parse(await renderReport(report, 'json'));
  expect(parsed).toMatchObject(JSON.parse(JSON.stringify(report)));
  expect(parsed.clusters[0].findings[0].playbook).toBe('/playbooks/master-memory-low');
});
