import { closeSync, openSync, writeSync } from 'node:fs';
import { captured } from '../unit/clients/support.ts';
import { againstJq } from './analyze.ts';
import type { Row } from './benchmark.ts';

/** Half a minute of a real API server's log, in calm, a flood of lists and a storm of writes, once for each minute. */
function writeLog(path: string, bytes: number): number {
  const text = captured('audit-1.30.log.gz');
  const minute = /"stageTimestamp":"(?<minute>[^"]{17})/.exec(text)!.groups!.minute;
  const file = openSync(path, 'w');
  let copies = 0;
  for (let written = 0; written < bytes; copies++) {
    const later = new Date(Date.parse(`${minute}00Z`) + copies * 60_000).toISOString().slice(0, 17);
    written += writeSync(file, text.replaceAll(minute, later));
  }
  closeSync(file);
  const ended = /"stage":"ResponseComplete".*"verb":"(?!watch)\w+","user":\{"username":"[^"]*backup:sync"/g;
  return copies * text.match(ended)!.length;
}

export const run = async (): Promise<Row[]> =>
  againstJq({
    name: 'audit log',
    writeLog,
    counted: ({ clients }) => clients[0].logged!.requests,
    filter:
      'select(.stage == "ResponseComplete") | [.user.username, .verb, .objectRef.resource, .requestReceivedTimestamp, .stageTimestamp]',
  });
