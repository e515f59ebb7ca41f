import { ranges, type HistoryView, type Range, type Signal } from '../../../src/outputs/history/types.ts';

/** A written history: a calm cluster, a gap, and one incident in which the second master suffers. */
export function historyView(
  members: string[],
  hosts: string[],
  to: number,
  range: Range = '1h',
): HistoryView {
  const { spanMs, stepMs } = ranges[range];
  const points = spanMs / stepMs;
  const from = to - spanMs;
  const at = (share: number) => from + share * spanMs;
  const series = (signal: Signal, subjects: string[], calm: number, bad = calm) =>
    subjects.map((subject, index) => ({
      signal,
      subject,
      values: Array.from({ length: points }, (_, point) => {
        const share = point / points;
        if (share > 0.2 && share < 0.25) return null;
        const level = index === 1 && share > 0.6 && share < 0.75 ? bad : calm;
        return level * (1 + 0.1 * Math.sin(point * (index + 1)));
      }),
    }));
  const pairs = hosts.slice(1).map((host) => `${hosts[0]} – ${host}`);
  return {
    range,
    from,
    to,
    stepMs,
    until: to - 1,
    firstAt: from,
    pauses: [[at(0.2), at(0.25)]],
    earlier: [],
    series: [
      ...series('readMs', members, 3, 480),
      ...series('apiReadMs', hosts, 12, 900),
      ...series('slowRequestsPerMinute', members, 0, 41),
      ...series('fsyncMs', members, 2),
      ...series('commitMs', members, 5),
      ...series('dbSizeBytes', members, 210e6),
      ...series('dbSizeInUseBytes', members, 100e6),
      ...series('quotaBytes', members, 2 ** 31),
      ...series('memoryAvailableBytes', hosts, 3e9, 3e8),
      ...series('rttMs', pairs, 0.4),
      ...series('lossPercent', pairs, 0),
    ],
    marks: [
      { kind: 'defrag', at: at(0.1), subject: members[0]!, seconds: 1.5, beforeBytes: 4e8, afterBytes: 1e8 },
      { kind: 'restart', at: at(0.7), subject: hosts[1]!, process: 'apiserver', reason: 'OOMKilled' },
      { kind: 'election', at: at(0.72), subject: members[0]! },
    ],
    incidents: [
      {
        id: 1,
        start: at(0.6),
        end: at(0.75),
        interrupted: false,
        foundStanding: false,
        clearing: false,
        lead: {
          id: 'master-memory-low',
          subject: hosts[1]!,
          role: 'cause',
          summary: `${hosts[1]} is short of memory.`,
        },
        changes: [],
        changesLeftOut: 0,
        marks: [],
        status: 'warning',
        headline: `Slow through ${hosts[1]}, which is short of memory.`,
        worstAt: at(0.7),
        findings: [{ id: 'master-memory-low', subject: hosts[1]! }],
      },
    ],
  };
}
