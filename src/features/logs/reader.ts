import { logPatterns, matcherOf } from '../../core/log-patterns/table.ts';
import { Latest } from '../../parse/latest.ts';
import { parseLogEntry } from '../../parse/log-entry.ts';
import { LogTally } from '../../parse/log-tally.ts';
import { cite, type Reader } from '../../parse/reader.ts';

const matchOf = matcherOf(logPatterns.filter(({ report }) => report));

export const logReader: Reader = {
  understands: 'RKE2 and k3s journals',
  start: (clock) => {
    const logs = new Latest<{ subject: string; source: string; tally: LogTally }>();
    return {
      line: (line) => {
        const { text, unit, host, block } = line;
        const match = matchOf(text);
        const isOwn =
          match?.pattern.log === 'k3s' || (text.startsWith('time="') && /^(?:rke2|k3s)/.test(unit ?? ''));
        const subject = host ?? block.file;
        if (!isOwn && !match && !logs.get(subject)) return undefined;
        const log = logs.get(subject) ?? { subject, source: cite(line), tally: new LogTally() };
        logs.set(subject, log);
        // Other units have only the journal's time, which has no zone, so that is the one to compare.
        const at = line.at ?? parseLogEntry(line, clock)?.at ?? null;
        log.tally.add({ text, at, log: 'journal', cite: cite(line) }, match);
        return isOwn ? 'RKE2 or k3s journal' : undefined;
      },
      finish: ({ now }) =>
        logs.all().map(({ tally, ...stamp }) => ({
          ...stamp,
          kind: 'log',
          from: now,
          to: now,
          value: { signs: tally.signs() },
        })),
    };
  },
};
