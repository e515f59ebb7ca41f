import { Recent } from '../../../../parse/recent.ts';
import type { Logs, Said } from '../../../../parse/log/logs.ts';
import type { LogStream } from '../../../../parse/log/stream.ts';
import type { Line } from '../../../../parse/reader.ts';
import { slowRequests } from '../../patterns/warnings.ts';
import { repeatsRequest, type EtcdLine } from './events.ts';
import { Identity } from './identity.ts';
import { Tally } from './tally.ts';

/** The lines that one member wrote into one stream. */
export class Stream {
  readonly first: Line;
  readonly log: LogStream;
  readonly identity = new Identity();
  readonly tally: Tally;
  readonly #logs: Logs;
  readonly #recent = new Recent<Said>();
  lines = 0;

  constructor(first: Line, logs: Logs) {
    this.first = first;
    this.#logs = logs;
    this.log = logs.streamOf(first);
    this.tally = new Tally(({ ms, request, place }) => {
      // The request itself names objects, so it is never quoted.
      const what = request ? `${request.verb} ${request.resource}` : 'a request';
      if (place) logs.count(slowRequests, place, `${what} took too long`, ms);
    });
  }

  add({ at, event, untimed }: EtcdLine, line: Line): void {
    this.lines++;
    if (!repeatsRequest(event)) this.#logs.pass(line, at, 'etcd');
    if (event.type === 'routine') this.#logs.addRoutine(line, event.template, 'etcd');
    else if (event.type !== 'slow' && !repeatsRequest(event)) this.#addMessage(line, untimed);
    this.tally.add(event, at ?? line.at, line);
  }

  #addMessage(line: Line, untimed: string | undefined): void {
    const earlier = untimed === undefined || line.cut ? undefined : this.#recent.get(untimed);
    if (earlier) {
      this.#logs.repeat(earlier, line);
      return;
    }
    const hasNames = this.identity.read(line);
    const said = this.#logs.addFirst(line, 'etcd');
    if (said && untimed !== undefined && !hasNames) this.#recent.set(untimed, said);
  }
}
