import type { Observation } from '../../../core/observation.ts';
import { cite } from '../../../parse/reader.ts';
import type { Block, Claim, Line, Note, Reader, Sighting } from '../../../parse/reader.ts';
import { Latest } from '../../../parse/latest.ts';

type Memory = { kind: 'host-memory'; totalBytes: number; availableBytes: number | null };
type Usage = Memory | { kind: 'etcd-process' | 'apiserver-process'; residentBytes: number };

interface Entry {
  usage: Usage;
  sighting: Sighting;
  line: Line;
}

/** `G` and `Gi` are both binary. A plain number counts in `unit`. */
function amount(text: string | undefined, unit: number): number | null {
  const { digits, suffix } =
    /^(?<digits>\d+(?:[.,]\d+)?)(?:(?<suffix>[BKMGT])i?B?)?$/i.exec(text ?? '')?.groups ?? {};
  if (!digits) return null;
  return Math.round(
    Number(digits.replace(',', '.')) * (suffix ? 1024 ** 'BKMGT'.indexOf(suffix.toUpperCase()) : unit),
  );
}

/** free's flag if the paste shows it. Without, a total in KiB would be too small for any master, so the flag was lost. */
function unitOf(command: string | null, total: number): number {
  const flag =
    /\bfree\b.*? -[a-z]*?(?<unit>[bkmg])/.exec(command ?? '')?.groups?.unit ??
    /\bfree\b.* --(?<unit>[bkmg])[iey]/.exec(command ?? '')?.groups?.unit;
  if (flag) return 1024 ** 'bkmg'.indexOf(flag);
  if (total >= 2 ** 32 / 4 && total % 1024 === 0) return 1;
  if (total < 900) return 2 ** 30;
  return total < 400_000 ? 2 ** 20 : 2 ** 10;
}

const memoryRow = /^(?:Mem|Speicher|Memoria|Mém|Память|内存)[.:： ]+\s*(?<cells>\d.*)/i;
const bareName = /^(?:host:? )?(?<name>[a-z\d][\w.-]{0,252}):?$/i;

const podRow = /^(?:kube-system\s+)?(?<program>etcd|kube-apiserver)-(?<host>\S+)\s+\d+m\s+(?<size>\d+[MG]i)$/;

/** The `Mem:` row of free, under the titles in `columns`. */
function freeRow(text: string, line: Line, columns: string[]): Memory | undefined {
  const cells = memoryRow.exec(text)?.groups?.cells?.split(/\s+/) ?? [];
  if (cells.length < 3) return undefined;
  const unit = unitOf(line.block.command, parseFloat(cells[0] ?? ''));
  const totalBytes = amount(cells[0], unit);
  const isWhole = cells.length >= Math.max(6, columns.length) && (!line.cut || /[KMGT]i?$/.test(text));
  // Before 2014 the sixth column was `cached`.
  const availableBytes = isWhole && columns.at(-1) !== 'cached' ? amount(cells.at(-1), unit) : null;
  return totalBytes ? { kind: 'host-memory', totalBytes, availableBytes } : undefined;
}

/** A row of ps or top, under the titles in `columns`. */
function processRow(text: string, line: Line, columns: string[]): Record<string, string | undefined> {
  const resident = columns.findIndex((title) => title === 'RSS' || title === 'RES');
  const cells = resident < 0 || line.cut ? [] : text.split(/\s+/, 20);
  const command = cells[columns.findIndex((title) => title === 'COMMAND' || title === 'CMD')];
  return { program: /(?<=^|\/)(?:etcd|kube-apiserver)$/.exec(command ?? '')?.[0], size: cells[resident] };
}

export const memoryReader: Reader = {
  understands: 'free, /proc/meminfo, ps and kubectl top pods',
  start: () => {
    const entries = new Latest<Entry>();
    const notes: Note[] = [];
    let block: Block | null = null;
    /** A loop over hosts may print just the name above each. */
    let hostAbove: string | undefined;
    let previous = '';
    let columns: string[] = [];
    let meminfo: Memory | null = null;

    function add(usage: Usage, line: Line, hostName = line.host ?? hostAbove): void {
      entries.set(`${usage.kind} ${hostName ?? cite(line)}`, { usage, line, sighting: { hostName } });
    }

    function free(text: string, line: Line): boolean {
      if (/^\p{L}+\s+\p{L}+\s+\p{L}+\s.*\b(?:buff|Puffer|tamp)/u.test(text) && text.length < 200) {
        columns = text.split(/\s+/);
        hostAbove = /\d|master|node/.test(previous) ? bareName.exec(previous)?.groups?.name : undefined;
        return true;
      }
      const memory = freeRow(text, line, columns);
      if (!memory) return columns.length > 0 && /^(?:Swap:|-\/\+ buffers)/.test(text);
      add(memory, line);
      hostAbove = undefined;
      return true;
    }

    function procMeminfo(text: string, line: Line): boolean {
      const { key, kibibytes } =
        /^Mem(?<key>Total|Available):\s+(?<kibibytes>\d+) kB$/.exec(text)?.groups ?? {};
      if (key === 'Total') {
        meminfo = { kind: 'host-memory', totalBytes: Number(kibibytes) * 1024, availableBytes: null };
        add(meminfo, line);
      } else if (key && meminfo) meminfo.availableBytes = Number(kibibytes) * 1024;
      return key !== undefined;
    }

    function processes(text: string, line: Line): Claim {
      if (/^(?=.*\b(?:RSS|RES)\b).*\b(?:COMMAND|CMD)\b/.test(text.slice(0, 200))) columns = text.split(/\s+/);
      const { program, size, host } = podRow.exec(text)?.groups ?? processRow(text, line, columns);
      const residentBytes = amount(size, 1024);
      if (!program || residentBytes === null) return undefined;
      add({ kind: program === 'etcd' ? 'etcd-process' : 'apiserver-process', residentBytes }, line, host);
      return 'process sizes';
    }

    return {
      line: (line) => {
        if (block !== line.block)
          [block, hostAbove, previous, columns, meminfo] = [line.block, undefined, '', [], null];
        const text = line.text.trim().slice(0, 400);
        const claim = free(text, line) || procMeminfo(text, line) ? 'memory figures' : processes(text, line);
        previous = text;
        return claim;
      },
      sightings: () =>
        entries.all().map(({ usage, sighting, line }, _, all) => {
          const { file } = line.block;
          const alone =
            all.filter((other) => other.line.block.file === file && other.usage.kind === usage.kind)
              .length === 1;
          return Object.assign(sighting, alone ? { unnamed: file, hint: file } : { unnamed: cite(line) });
        }),
      finish: ({ now, subjects }) =>
        entries.all().flatMap(({ usage, sighting, line }) => {
          const subject = subjects.host(sighting);
          if (!subjects.isOutsider(sighting))
            return [observation(usage, { subject, from: now, to: now, source: cite(line) })];
          const text = `line ${line.number} is left out: ${subject} is not one of the masters in the other files`;
          notes.push({ file: line.block.file, text });
          return [];
        }),
      notes: () => notes,
    };
  },
};

function observation(
  usage: Usage,
  stamp: Pick<Observation, 'subject' | 'from' | 'to' | 'source'>,
): Observation {
  if (usage.kind !== 'host-memory')
    return { ...stamp, kind: usage.kind, value: { ...noVitals, residentBytes: usage.residentBytes } };
  const { kind, ...sizes } = usage;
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
