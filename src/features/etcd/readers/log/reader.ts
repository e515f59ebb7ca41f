import { plural } from '../../../../core/format.ts';
import type { Observation } from '../../../../core/observation.ts';
import { etcdPodHost } from '../../../../parse/etcd-pod.ts';
import { bystander } from '../../../../parse/log/speaker.ts';
import type { LogStream } from '../../../../parse/log/stream.ts';
import { cite, type Line, type Note, type Reader, type Sighting } from '../../../../parse/reader.ts';
import { parseEtcdLine } from './events.ts';
import { Stream } from './stream.ts';

const maxStreams = 2000;

export const etcdLogReader: Reader = {
  understands: 'etcd logs, as JSON or text',
  exclusive: true,
  start: (_, logs) => {
    const streams = new Map<LogStream, Stream>();
    const writers = new Map<Stream, Sighting>();
    const notes: Note[] = [];

    return {
      line: (line) => {
        const parsed = parseEtcdLine(line.text, line.unit);
        const log = parsed && logs.streamOf(line);
        if (!log || log.speaker.program === bystander) return undefined;
        const stream = streams.get(log) ?? new Stream(line, logs);
        if (streams.size < maxStreams) streams.set(log, stream);
        stream.add(parsed, line);
        return 'etcd log';
      },
      sightings: () => {
        const all = [...streams.values()];
        for (const stream of all) {
          const self = selfOf(stream, all);
          writers.set(stream, self);
          stream.log.member = self;
        }
        return [...writers.values(), ...all.flatMap(({ identity }) => identity.members())];
      },
      finish: ({ now, subjects }) => {
        const owned = [...writers].map(([stream, self]) => ({ stream, subject: subjects.member(self) }));
        return owned.flatMap(({ stream, subject }, index): Observation[] => {
          const { file } = stream.first.block;
          const note = (text: string): unknown => notes.push({ file, text });
          const covering = owned.find(
            (other, place) => other.subject === subject && covers(other.stream, stream, place < index),
          );
          if (covering) {
            note(
              `its etcd log is not counted twice: ${cite(covering.stream.first)} covers the same member and time`,
            );
            return [];
          }
          if (stream.identity.isMixed)
            note('it mixes the logs of several members: give one file for each, to tell them apart');
          const { setAside } = stream.tally;
          if (setAside > 0)
            note(
              `${plural(setAside, 'slow request')} within 30 s of etcd's start not counted: a healthy member logs up to six then`,
            );
          const [from, to] = stream.log.to > 0 ? [stream.log.from, stream.log.to] : [now, now];
          return [
            { kind: 'etcd-log', subject, from, to, source: cite(stream.first), value: stream.tally.value() },
          ];
        });
      },
      notes: () => notes,
    };
  },
};

function podHostOf({ unit, block: { command, file } }: Line): string | undefined {
  return (
    etcdPodHost(unit) ??
    etcdPodHost(command) ??
    (file.includes('kube-system_') ? etcdPodHost(file) : undefined)
  );
}

function selfOf({ first, identity }: Stream, all: Stream[]): Sighting {
  const { block, unit, host } = first;
  const alone = all.filter((other) => other.first.block.file === block.file).length === 1;
  const shown = /^(?:z?cat|tail|less) .*/.exec(block.command ?? '')?.[0];
  // Without a journal's host, the unit is what grep, pdsh or compose put before the line.
  const path = (host === null ? unit : null) ?? shown ?? (alone ? block.file : null);
  return {
    ...identity.self(),
    runs: 'etcd',
    hostName: (identity.isMixed ? undefined : podHostOf(first)) ?? host ?? undefined,
    // A log and its rotated parts are one member's.
    unnamed: alone ? block.file.replace(/(?<=\.log)(?:[.-][\d-]+)?(?:\.gz)?$/, '') : cite(first),
    hint: identity.isMixed ? undefined : (path?.replaceAll(' ', '/') ?? undefined),
  };
}

/** A tail or a grep of a log is often given beside the whole of it. */
function covers(whole: Stream, part: Stream, winsTies: boolean): boolean {
  const [outer, inner] = [whole.log, part.log];
  if (whole === part || outer.to < 0 || inner.to < 0 || outer.from > inner.from || outer.to < inner.to)
    return false;
  const [more, fewer] = [whole, part].map(({ tally }) => tally.value().slowRequests.count);
  return (
    (more ?? 0) >= (fewer ?? 0) && (whole.lines > part.lines || (whole.lines === part.lines && winsTies))
  );
}
