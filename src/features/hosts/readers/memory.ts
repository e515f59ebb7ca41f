import type { Observation } from '../../../core/observation.ts';
import { cite, type Block, type Line, type Note, type Reader, type Sighting } from '../../../parse/reader.ts';
import { Latest } from '../../../parse/latest.ts';

type Usage =
  | { kind: 'host-memory'; totalBytes: number; availableBytes: number | null }
  | { kind: 'etcd-process' | 'apiserver-process'; residentBytes: number };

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
  return total < 900 ? 2 ** 30 : total < 400_000 ? 2 ** 20 : 2 ** 10;
}

const memoryRow = /^(?:Mem|Speicher|Memoria|Mém|Память|内存)[.:： ]+\s*(?<cells>\d.*)/i;
const bareName = /^(?:host:? )?(?<name>[a-z\d][\w.-]{0,252}):?$/i;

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
    let meminfo: Extract<Usage, { kind: 'host-memory' }> | null = null;

    function add(usage: Usage, line: Line, hostName = line.host ?? named): void {
      entries.set(`${usage.kind} ${hostName ?? cite(line)}`, { usage, line, sighting: { hostName } });
    }

    function free(text: string, line: Line): boolean {
      if (/^\p{L}+\s+\p{L}+\s+\p{L}+\s.*\b(?:buff|Puffer|tamp)/u.test(text) && text.length < 200) {
        columns = text.split(/\s+/);
        named = /\d|master|node/.test(previous) ? bareName.exec(previous)?.groups?.name : undefined;
        return true;
      }
      const cells = memoryRow.exec(text)?.groups?.cells?.split(/\s+/);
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
      const { key, kibibytes } =
        /^Mem(?<key>Total|Available):\s+(?<kibibytes>\d+) kB$/.exec(text)?.groups ?? {};
      if (key === 'Total')
        add(
          (meminfo = { kind: 'host-memory', totalBytes: Number(kibibytes) * 1024, availableBytes: null }),
          line,
        );
      else if (key && meminfo) meminfo.availableBytes = Number(kibibytes) * 1024;
      return key !== undefined;
    }

    function processes(text: string, line: Line): boolean {
      const pod =
        /^(?:kube-system\s+)?(?<program>etcd|kube-apiserver)-(?<host>\S+)\s+\d+m\s+(?<size>\d+[MG]i)$/.exec(
          text,
        )?.groups;
      if (!pod && /^(?=.*\b(?:RSS|RES)\b).*\b(?:COMMAND|CMD)\b/.test(text.slice(0, 200))) {
        columns = text.split(/\s+/);
        return false;
      }
      const resident = columns.findIndex((title) => title === 'RSS' || title === 'RES');
      const cells = resident < 0 || line.cut ? [] : text.split(/\s+/, 20);
      const command = cells[columns.findIndex((title) => title === 'COMMAND' || title === 'CMD')];
      const program = pod?.program ?? /(?<=^|\/)(?:etcd|kube-apiserver)$/.exec(command ?? '')?.[0];
      const residentBytes = amount(pod?.size ?? cells[resident], 1024);
      if (!program || residentBytes === null) return false;
      add(
        { kind: program === 'etcd' ? 'etcd-process' : 'apiserver-process', residentBytes },
        line,
        pod?.host,
      );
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
