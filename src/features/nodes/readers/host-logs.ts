import type { Value } from '../../../core/observation.ts';
import { parseLogEntry } from '../../../parse/log-entry.ts';
import { Logs } from '../../../parse/log/logs.ts';
import { Timeline } from '../../../parse/log/timeline.ts';
import type { Line } from '../../../parse/reader.ts';
import type { HostReport } from '../../../parse/host-report.ts';
import { nodePatterns } from '../patterns.ts';

/** Reads the `node-logs` verb, and moves its times to planeprobe's clock, which showed `now` when it answered. */
export function readHostLogs(report: HostReport, now: number): Value<'node-log'> {
  const {
    seconds,
    hours = '0',
    minutes = '0',
  } = /^(?<seconds>\d+) (?<hours>[+-]\d\d)(?<minutes>\d\d)$/.exec(report.last('clock') ?? '')?.groups ?? {};
  const hostNow = seconds ? Number(seconds) * 1000 : now;
  const zoneMs =
    (Math.abs(Number(hours)) * 60 + Number(minutes)) * (hours.startsWith('-') ? -60_000 : 60_000);
  const logs = new Logs(nodePatterns, hostNow);
  const read = (['kubelet', 'runtime'] as const).flatMap((log) => {
    const file = report.last(`${log}-from`);
    if (file === undefined) return [];
    const block = { file, command: log, host: null };
    const empty: Line = { text: '', number: 0, at: null, host: null, unit: null, cut: false, block };
    for (const text of report.all(log)) {
      const entry = parseLogEntry({ ...empty, text }, hostNow);
      // klog prints local time, without its zone.
      const at = entry?.at ? entry.at - (entry.format === 'klog' ? zoneMs : 0) + now - hostNow : null;
      logs.add({ ...empty, text, at }, log);
    }
    const stream = logs.streamOf(empty);
    stream.reaches(now);
    return [
      { log, signs: new Timeline([stream]).summaryOf(stream).signs.map((it) => ({ ...it, cite: file })) },
    ];
  });
  return { named: true, logs: read.map(({ log }) => log), signs: read.flatMap(({ signs }) => signs) };
}
