import type { Value } from '../../../core/observation.ts';
import { parseLogEntry } from '../../../parse/log-entry.ts';
import { LogTally } from '../../../parse/log-tally.ts';
import type { HostReport } from '../../../parse/host-report.ts';
import { matchNodeLine } from './node-logs.ts';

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
  const signs = new LogTally();
  for (const log of ['kubelet', 'runtime'] as const) {
    const cite = report.last(`${log}-from`);
    if (cite === undefined) continue;
    for (const text of report.all(log)) {
      const entry = parseLogEntry({ text, at: null, cut: false }, hostNow);
      // klog prints local time, without its zone.
      const at = entry?.at ? entry.at - (entry.format === 'klog' ? zoneMs : 0) + now - hostNow : null;
      signs.add({ text, at, log, cite }, matchNodeLine(text));
    }
    signs.reaches(log, now);
  }
  return { named: true, logs: signs.logs, signs: signs.signs() };
}
