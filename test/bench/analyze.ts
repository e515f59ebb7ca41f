import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ClusterReport } from '../../src/core/report.ts';
import { program } from '../lab/index.ts';
import { median, type Row } from './benchmark.ts';
import { captureLogs, repeatLog } from './captured-logs.ts';

/** Seconds by the clock, and on a CPU: the second figure holds on a busy machine too. */
function timedRun(argv: string[], output: string): { seconds: number; cpu: number } {
  const file = openSync(output, 'w');
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const { status, stderr } = spawnSync('bash', ['-c', script, 'bash', ...argv], {
    stdio: ['ignore', file, 'pipe'],
    env: { ...process.env, LC_ALL: 'C' },
  });
  closeSync(file);
  if (status === null || status > 2) throw new Error(String(stderr));
  const [seconds, user, system] = String(stderr).trim().split(/\s/).slice(-3).map(Number);
  return { seconds, cpu: user + system };
}

interface Log {
  name: string;
  text: string;
  /** How many of its records the report must count. */
  expected: number;
  counted: (report: ClusterReport) => number | null;
  /** Has jq select what `analyze` adds up, and leaves the adding out. */
  filter: string;
}

const slowRequest = 'apply request took too long';

/** As a member with a slow disk writes it: at least each third line is a slow request, and the others tell of them. */
function withSlowDisk(log: string): string {
  const lines = log.trim().split('\n');
  let room = 0;
  const kept = lines.filter((line) => {
    const isSlow = line.includes(`"msg":"${slowRequest}"`);
    if (
      !isSlow &&
      (room === 0 || !/"msg":"(?:trace\[|request stats|slow fdatasync|waiting for ReadIndex)/.test(line))
    )
      return false;
    room += isSlow ? 2 : -1;
    return true;
  });
  return `${kept.join('\n')}\n`;
}

export async function run(): Promise<Row[]> {
  const { etcd, audit, user } = await captureLogs();
  const records = (text: string) =>
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const isTheirs = (event) => event.stage === 'ResponseComplete' && event.user.username === user;
  const ofEtcd = (name: string, text: string) => {
    const all = records(text);
    const expected = all.filter(({ msg }) => msg === slowRequest).length;
    return againstJq({
      name: `${name} (${Math.round((100 * expected) / all.length)}% slow requests)`,
      text,
      expected,
      counted: ({ slowRequests }) => slowRequests.count,
      filter: `select(.msg == "${slowRequest}")`,
    });
  };
  return [
    ...ofEtcd('etcd log', etcd),
    ...ofEtcd('etcd log of a slow disk', withSlowDisk(etcd)),
    ...againstJq({
      name: 'audit log',
      text: audit,
      expected: records(audit).filter(isTheirs).length,
      counted: ({ clients }) => clients.find((it) => it.user === user)!.logged!.requests,
      filter:
        'select(.stage == "ResponseComplete") | [.user.username, .verb, .objectRef.resource, .requestReceivedTimestamp, .stageTimestamp]',
    }),
  ];
}

function againstJq({ name: kind, text, expected, counted, filter }: Log): Row[] {
  const folder = mkdtempSync(join(tmpdir(), 'planeprobe-bench-'));
  const [log, output, peak, hook] = ['server.log', 'output', 'peak', 'peak.cjs'].map((name) =>
    join(folder, name),
  );
  const build = 'dist-bench-analyze';
  try {
    timedRun([process.execPath, 'scripts/build.js', build], output);
    const report = `require('fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`;
    writeFileSync(hook, `process.on('exit', () => ${report});`);
    const analyze = (bytes: number) => {
      const warnings = expected * repeatLog(text, log, bytes);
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
    const small = analyze(100e6);
    const large = analyze(1e9);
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
