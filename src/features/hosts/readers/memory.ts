import type { Observation } from '../../../core/observation.ts';
import { cite, type Block, type Line, type Note, type Reader, type Sighting } from '../../../parse/reader.ts';
import { Latest } from '../../../parse/latest.ts';

type Said =
  | { kind: 'host-memory'; totalBytes: number; availableBytes: number | null }
  | { kind: 'etcd-process' | 'apiserver-process'; residentBytes: number };

interface Entry {
  said: Said;
  sighting: Sighting;
  line: Line;
}

/** `G` and `Gi` are both binary. A plain number counts in `unit`. */
function amount(text: string | undefined, unit: number): number | null {
  const [, digits, suffix] = /^(\d+(?:[.,]\d+)?)(?:([BKMGT])i?B?)?$/i.exec(text ?? '') ?? [];
  if (!digits) return null;
  return Math.round(
    Number(digits.replace(',', '.')) * (suffix ? 1024 ** 'BKMGT'.indexOf(suffix.toUpperCase()) : unit),
  );
}

/** free's flag if the paste shows it. Without, a total in KiB would be too small for any master, so the flag was lost. */
function unitOf(command: string | null, total: number): number {
  const flag =
    /\bfree\b.*? -[a-z]*?([bkmg])/.exec(command ?? '')?.[1] ??
    /\bfree\b.* --([bkmg])[iey]/.exec(command ?? '')?.[1];
  if (flag) return 1024 ** 'bkmg'.indexOf(flag);
  if (total >= 2 ** 32 / 4 && total % 1024 === 0) return 1;
  return total < 900 ? 2 ** 30 : total < 400_000 ? 2 ** 20 : 2 ** 10;
}

const memoryRow = /^(?:Mem|Speicher|Memoria|Mém|Память|内存)[.:： ]+\s*(\d.*)/i;
const bareName = /^(?:host:? )?([a-z\d][\w.-]{0,252}):?$/i;

export const memoryReader: Reader = {
  understands: 'free, /proc/meminfo, ps and kubectl top pods',
  start: () => {
    const entries = new Latest<Entry>();
    const notes: Note[] = [];
    let block: Block | null = null;
    /** A loop over hosts may print just the name above each. */
    let named: string | undefined;
    let previous = '';
    let columns: string[] = [];
    let meminfo: Extract<Said, { kind: 'host-memory' }> | null = null;

    function add(said: Said, line: Line, hostName = line.host ?? named): void {
      entries.set(`${said.kind} ${hostName ?? cite(line)}`, { said, line, sighting: { hostName } });
    }

    function free(text: string, line: Line): boolean {
      if (/^\p{L}+\s+\p{L}+\s+\p{L}+\s.*\b(?:buff|Puffer|tamp)/u.test(text) && text.length < 200) {
        columns = text.split(/\s+/);
        named = /\d|master|node/.test(previous) ? bareName.exec(previous)?.[1] : undefined;
        return true;
      }
      const cells = memoryRow.exec(text)?.[1]?.split(/\s+/);
      if (!cells) return columns.length > 0 && /^(?:Swap:|-\/\+ buffers)/.test(text);
      const unit = unitOf(line.block.command, parseFloat(cells[0] ?? ''));
      const totalBytes = amount(cells[0], unit);
      if (!totalBytes || cells.length < 3) return false;
      // Before 2014 the sixth column was `cached`.
      const complete = cells.length >= Math.max(6, columns.length) && (!line.cut || /[KMGT]i?$/.test(text));
      add(
        {
          kind: 'host-memory',
          totalBytes,
          availableBytes: complete && columns.at(-1) !== 'cached' ? amount(cells.at(-1), unit) : null,
        },
        line,
      );
      named = undefined;
      return true;
    }

    function procMeminfo(text: string, line: Line): boolean {
      const [, key, kibibytes] = /^Mem(Total|Available):\s+(\d+) kB$/.exec(text) ?? [];
      if (key === 'Total')
        add(
          (meminfo = { kind: 'host-memory', totalBytes: Number(kibibytes) * 1024, availableBytes: null }),
          line,
        );
      else if (key && meminfo) meminfo.availableBytes = Number(kibibytes) * 1024;
      return key !== undefined;
    }

    function processes(text: string, line: Line): boolean {
      const pod = /^(?:kube-system\s+)?(etcd|kube-apiserver)-(\S+)\s+\d+m\s+(\d+[MG]i)$/.exec(text);
      if (!pod && /^(?=.*\b(?:RSS|RES)\b).*\b(?:COMMAND|CMD)\b/.test(text.slice(0, 200))) {
        columns = text.split(/\s+/);
        return false;
      }
      const resident = columns.findIndex((title) => title === 'RSS' || title === 'RES');
      const cells = resident < 0 || line.cut ? [] : text.split(/\s+/, 20);
      const command = cells[columns.findIndex((title) => title === 'COMMAND' || title === 'CMD')];
      const program = pod?.[1] ?? /(?:^|\/)(etcd|kube-apiserver)$/.exec(command ?? '')?.[1];
      const residentBytes = amount(pod?.[3] ?? cells[resident], 1024);
      if (!program || residentBytes === null) return false;
      add({ kind: program === 'etcd' ? 'etcd-process' : 'apiserver-process', residentBytes }, line, pod?.[2]);
      return true;
    }

    return {
      line: (line) => {
        if (block !== line.block)
          [block, named, previous, columns, meminfo] = [line.block, undefined, '', [], null];
        const text = line.text.trim().slice(0, 400);
        const claim =
          free(text, line) || procMeminfo(text, line)
            ? 'memory figures'
            : processes(text, line)
              ? 'process sizes'
              : undefined;
        previous = text;
        return claim;
      },
      sightings: () =>
        entries.all().map(({ said, sighting, line }, _, all) => {
          const { file } = line.block;
          const alone =
            all.filter((other) => other.line.block.file === file && other.said.kind === said.kind).length ===
            1;
          return Object.assign(sighting, alone ? { unnamed: file, hint: file } : { unnamed: cite(line) });
        }),
      finish: ({ now, subjects }) =>
        entries.all().flatMap(({ said, sighting, line }) => {
          const subject = subjects.host(sighting);
          if (!subjects.isOutsider(sighting))
            return [observation(said, { subject, from: now, to: now, source: cite(line) })];
          notes.push({
            file: line.block.file,
            text: `line ${line.number} is left out: ${subject} is not one of the masters in the other files`,
          });
          return [];
        }),
      notes: () => notes,
    };
  },
};

function observation(
  said: Said,
  stamp: Pick<Observation, 'subject' | 'from' | 'to' | 'source'>,
): Observation {
  if (said.kind !== 'host-memory')
    return { ...stamp, kind: said.kind, value: { ...noVitals, residentBytes: said.residentBytes } };
  const { kind, ...sizes } = said;
  return { ...stamp, kind, value: { ...sizes, pressureSeconds: null, oomKills: null, majorFaults: null } };
}

const noVitals = {
  startedAt: null,
  anonymousBytes: null,
  fileBytes: null,
  majorFaults: null,
  runSeconds: null,
  waitSeconds: null,
};
