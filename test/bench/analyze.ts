import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ClusterReport } from '../../src/core/report.ts';
import { program } from '../lab/index.ts';
import { compaction, requestStats, slowRead, slowWrite, start, trace } from '../unit/analyze/etcd-lines.ts';
import { median, type Row } from './benchmark.ts';

const resources = ['pods', 'leases', 'minions', 'secrets', 'events', 'cert-manager.io/certificates'];

/** The hard case: a member in trouble throughout, so that a third of the lines are slow requests and none can be skipped unread. */
export function writeLog(path: string, bytes: number): number {
  const file = openSync(path, 'w');
  let [written, warnings] = [0, 0];
  while (written < bytes) {
    const lines = [];
    for (let index = 0; index < 1000; index++) {
      const at = start + ++warnings * 700;
      const ms = (100_000 + ((warnings * 7919) % 900_000)) / 1000;
      const key = `/registry/${resources[warnings % resources.length]}/team-${warnings % 97}/object-${warnings}`;
      const list = { key, options: `range_end:"${key}0" limit:500 `, keys: 500, bytes: 6e6 };
      lines.push(
        warnings % 5 === 0 ? slowWrite(at, ms, key) : slowRead(at, ms, warnings % 50 === 1 ? list : { key }),
      );
      lines.push(trace(at, ms, 90, warnings % 5 === 0 ? 'transaction' : 'range'));
      lines.push(warnings % 2 === 0 ? requestStats(at, ms) : trace(at, ms, 90, 'linearizableReadLoop'));
    }
    written += writeSync(file, `${lines.join('\n')}\n${compaction(start + warnings * 700)}\n`);
  }
  closeSync(file);
  return warnings;
}

/** Seconds by the clock, and on a CPU: the second figure holds on a busy machine too. */
function timedRun(argv: string[], output: string): { seconds: number; cpu: number } {
  const file = openSync(output, 'w');
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const { status, stderr } = spawnSync('bash', ['-c', script, 'bash', ...argv], {
    stdio: ['ignore', file, 'pipe'],
    env: { ...process.env, LC_ALL: 'C' },
  });
  closeSync(file);
  if (status === null || status > 1) throw new Error(String(stderr));
  const [seconds, user, system] = String(stderr).trim().split(/\s/).slice(-3).map(Number);
  return { seconds, cpu: user + system };
}

interface Log {
  name: string;
  /** Gives the count that the report must show. */
  writeLog: (path: string, bytes: number) => number;
  counted: (report: ClusterReport) => number | null;
  /** Has jq select what `analyze` counts. */
  filter: string;
}

export const run = async (): Promise<Row[]> =>
  againstJq({
    name: 'etcd log',
    writeLog,
    counted: ({ slowRequests }) => slowRequests.count,
    filter: 'select(.msg == "apply request took too long")',
  });

export function againstJq({ name: kind, writeLog, counted, filter }: Log): Row[] {
  const folder = mkdtempSync(join(tmpdir(), 'planeprobe-bench-'));
  const [log, output, peak, hook] = ['server.log', 'output', 'peak', 'peak.cjs'].map((name) =>
    join(folder, name),
  );
  const build = 'dist-bench-analyze';
  try {
    timedRun([process.execPath, 'scripts/build.js', build], output);
    const report = `require('fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`;
    writeFileSync(hook, `process.on('exit', () => ${report});`);
    const analyze = (warnings: number) => {
      const runs = [1, 2, 3].map(() => {
        const times = timedRun(
          [process.execPath, '-r', hook, `${build}/planeprobe.js`, 'analyze', log, '-o', 'json'],
          output,
        );
        const count = counted(JSON.parse(readFileSync(output, 'utf8')).clusters[0]);
        if (count !== warnings) throw new Error(`analyze counted ${count} of ${warnings} requests`);
        return { ...times, megabytes: Number(readFileSync(peak, 'utf8')) / 1000 };
      });
      return {
        seconds: median(runs.map(({ seconds }) => seconds)),
        cpu: median(runs.map(({ cpu }) => cpu)),
        megabytes: median(runs.map(({ megabytes }) => megabytes)),
      };
    };
    const small = analyze(writeLog(log, 100e6));
    const large = analyze(writeLog(log, 1e9));
    const jq = timedRun([program('jq'), '-c', filter, log], '/dev/null');
    const [speed, growth] = [jq.seconds / large.seconds, large.megabytes / small.megabytes];
    return [
      {
        what: `\`analyze\` on a 1 GB ${kind}`,
        measured: `${large.seconds.toFixed(1)} s; jq selects the same lines in ${jq.seconds.toFixed(1)} s (${speed.toFixed(1)} times as long); CPU time ${large.cpu.toFixed(1)} s against ${jq.cpu.toFixed(1)} s`,
        goal: '3 times as fast as jq',
        met: speed >= 3,
      },
      {
        what: `\`analyze\` memory, 1 GB of ${kind} against 100 MB`,
        measured: `${large.megabytes.toFixed(0)} MB against ${small.megabytes.toFixed(0)} MB (${growth.toFixed(2)} times)`,
        goal: 'at most 1.2 times',
        met: growth <= 1.2,
      },
    ];
  } finally {
    for (const path of [folder, build]) rmSync(path, { recursive: true, force: true });
  }
}
