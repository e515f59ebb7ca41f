import { parseJson } from '../../../core/json.ts';
import { highest } from '../../../core/numbers.ts';
import type { Observation } from '../../../core/observation.ts';
import { Latest } from '../../../parse/latest.ts';
import type { LogStream } from '../../../parse/log/stream.ts';
import { cite } from '../../../parse/reader.ts';
import type { Claim, Line, Reader } from '../../../parse/reader.ts';
import { eventOf, parseAuditLine } from './audit-event.ts';
import { AuditTally } from './audit-tally.ts';

type Place = Pick<Line, 'block' | 'number' | 'host'>;

interface Log {
  subject: string;
  first: Place;
  tally: AuditTally;
  /** Where its failed webhook calls are counted, as those of the server's own log are. */
  streams: Set<LogStream>;
}

/** A log and its rotated parts are one server's. */
function subjectOf({ host, block }: Place): string {
  return host ?? block.file.replace(/-\d{4}-\d\d-\d\dT[\d.-]+?(?=\.\w+(?:\.gz)?$)|\.gz$/g, '');
}

export const auditReader: Reader = {
  understands: "an API server's audit log",
  exclusive: true,
  start: (_, pipeline) => {
    const logs = new Latest<Log>();
    let last: { place: Place; log: Log } | undefined;

    function take(event: ReturnType<typeof eventOf>, place: Place): Claim {
      if (event === null) return undefined;
      if (last?.place.block !== place.block || last.place.host !== place.host) {
        const subject = subjectOf(place);
        const log = logs.get(subject) ?? {
          subject,
          first: place,
          tally: new AuditTally(),
          streams: new Set(),
        };
        last = { place, log };
        logs.set(subject, last.log);
      }
      last.log.tally.add(event);
      if ('failure' in event && event.failure !== '' && event.stage === 'ResponseComplete') {
        const line = {
          ...place,
          text: event.failure,
          at: event.at,
          isLocalTime: false,
          unit: null,
          cut: false,
        };
        const stream = pipeline.addQuoted(line, 'kube-apiserver', 'webhook-failing');
        if (stream) last.log.streams.add(stream);
      }
      return 'audit log';
    }

    /** The later events, in any of the server's files, show whether the failures have ended. */
    function endOf({ tally, streams }: Log): number {
      const end = tally.lastAt();
      for (const stream of streams) stream.reaches(end);
      return end;
    }

    return {
      line: (line) => take(parseAuditLine(line.text), line),
      // As jq prints it.
      document: ({ object, block, number }) => take(eventOf(object), { block, number, host: block.host }),
      json: (text, first) => (text.includes('"auditID"') ? take(eventOf(parseJson(text)), first) : undefined),
      lastAt: () => highest(logs.all().map(endOf)),
      finish: () =>
        logs.all().map(({ subject, first, tally }): Observation => ({
          kind: 'apiserver-clients',
          subject,
          peer: 'audit',
          source: cite(first),
          ...tally.result(),
        })),
    };
  },
};
