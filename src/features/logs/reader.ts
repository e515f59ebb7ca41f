import { parseEventRow } from '../../parse/event-row.ts';
import { Latest } from '../../parse/latest.ts';
import { parseLogEntry } from '../../parse/log-entry.ts';
import { writerOf } from '../../parse/log-program.ts';
import { LogScan, statusHeading } from '../../parse/log-scan.ts';
import { cite, type Line, type Reader } from '../../parse/reader.ts';
import { logPatterns, matchLine } from '../patterns.ts';

const labels: Record<string, string> = {
  'kube-apiserver': 'API server log',
  'kube-controller-manager': 'controller manager log',
  'kube-scheduler': 'scheduler log',
  kubectl: "kubectl's output",
  k3s: 'RKE2 or k3s journal',
  rke2: 'RKE2 or k3s journal',
};
/** Their reader knows the faults of a node, and leaves the rest of their lines to this one. */
const nodeLogs: Record<string, string> = {
  'kubelet log': 'kubelet',
  'container runtime log': 'the container runtime',
};

/** The lines of one host, or of one command or file that names none. */
interface Stream {
  scan: LogScan;
  first: Line;
  host: string | null;
  program?: string | undefined;
}

export const logReader: Reader = {
  understands:
    'the logs of the API server, the controller manager, the scheduler, k3s and RKE2; kubectl -v=6; /readyz?verbose',
  start: (clock) => {
    const streams = new Latest<Stream>();
    let lastAt: number | null = null;
    return {
      line: (line, claim) => {
        const { text, block } = line;
        if (text === '' || (claim && !nodeLogs[claim])) return undefined;
        const entry = parseLogEntry(line, clock);
        const named = writerOf(line, entry);
        const host = named.host ?? line.host;
        const key = [block.file, host ?? block.command].join('\0');
        const stream = streams.get(key) ?? { scan: new LogScan(matchLine, logPatterns), first: line, host };
        // Other units have only the journal's time, which has no zone, so that is the one to compare.
        const at = line.at ?? entry?.at ?? null;
        const program = named.program ?? nodeLogs[claim ?? ''] ?? line.unit ?? stream.program;
        const match = stream.scan.add(line, entry, at, program);
        if (!entry && !match && !statusHeading(text)) return parseEventRow(text) ? 'events' : undefined;
        streams.set(key, stream);
        stream.program = named.program ?? stream.program;
        if (entry?.at && named.program) lastAt = Math.max(entry.at, lastAt ?? 0);
        return claim ?? labels[program ?? (match?.pattern.from[0] === 'k3s' ? 'k3s' : '')] ?? 'log lines';
      },
      lastAt: () => lastAt,
      finish: ({ now }) =>
        streams.all().map(({ scan, first, host }) => ({
          kind: 'log',
          subject: host ?? first.block.file,
          peer: cite(first),
          source: cite(first),
          from: now,
          to: now,
          value: scan.summary(host),
        })),
    };
  },
};
