import type { Histogram } from '../core/fields.ts';
import type { Edges, Sample } from '../core/mapping.ts';

const samplePattern =
  /^(?<name>[a-z_][\w:]*)(?:\{(?<labelText>.{0,2000})\})?[ \t]+(?<digits>[-+\d.e]+|NaN|[+-]Inf)(?: -?\d+)?\s*$/i;
const labelPattern = /\b(?<key>\w+)="(?<quoted>(?:[^"\\]|\\.)*)"/g;
const plainValue = /^ [-+\d.e]+$/;

function unescaped(quoted: string): string {
  return quoted.replace(/\\(?<escaped>.)/g, (_all, escaped: string) => (escaped === 'n' ? '\n' : escaped));
}

/** One line of the text format. A value that is garbled or not finite comes as NaN. */
export function parseSample(line: string): Sample | undefined {
  // A copy, since a slice would keep the whole page in memory for as long as an observation holds a label.
  const { name, labelText = '', digits } = samplePattern.exec(Buffer.from(line).toString())?.groups ?? {};
  if (name === undefined) return undefined;
  const labels: [string, string][] = [];
  // A plain loop, since this runs for thousands of labels a round, and unoptimised under `serve`.
  for (let match; (match = labelPattern.exec(labelText));) {
    const { key = '', quoted = '' } = match.groups ?? {};
    labels.push([key, quoted.includes('\\') ? unescaped(quoted) : quoted]);
  }
  return { name, labels: Object.fromEntries(labels), value: Number(digits) };
}

/** A page names the same series every time, and parsing labels is most of its cost. The labels are shared. */
const knownSeries = new Map<string, Sample>();
const mostKnownSeries = 10_000;
let missesWhileFull = 0;

function remember(series: string, sample: Sample): void {
  // A copy, for the same reason as in `parseSample`.
  if (knownSeries.size < mostKnownSeries) knownSeries.set(Buffer.from(series).toString(), sample);
  else if (++missesWhileFull > 100 * mostKnownSeries) {
    // By now it may be full of series that are gone.
    knownSeries.clear();
    missesWhileFull = 0;
  }
}

function parseKnownSample(line: string, series: string, rest: string): Sample | undefined {
  const known = knownSeries.get(series);
  if (known && plainValue.test(rest)) return { name: known.name, labels: known.labels, value: Number(rest) };
  const sample = parseSample(line);
  if (sample && !known) remember(series, sample);
  return sample;
}

const [newline, hash] = [0x0a, 0x23];
const suffixes = ['', '_bucket', '_sum', '_count'];

/** Compiling one costs more than reading a page with it. */
const linePatterns = new Map<string, RegExp>();

/** Finds the lines of these families, and gives each one's series and what follows it. */
function linePattern(families: readonly string[], edges: Edges): RegExp {
  const names = families.map((family) => {
    const only = edges[family]?.join('|');
    if (only === undefined) return `${family}(?:_bucket|_sum|_count)?`;
    const bucket = only === '' ? '' : `|_bucket(?=.*[{,]le="(?:${only})(?:\\.0)?")`;
    return `${family}(?:_sum|_count${bucket})?`;
  });
  const source = `^((?:${names.join('|')})(?:\\{.*\\}|(?=[{ \\t])))(.*)`;
  const pattern = linePatterns.get(source) ?? new RegExp(source, 'gm');
  linePatterns.set(source, pattern);
  return pattern;
}

/**
 * Takes a page in chunks that may end anywhere, and keeps the finite samples of the wanted families. The others are
 * passed over as bytes, so the cost follows the lines that are kept, and not the number of families.
 */
export class SampleParser {
  readonly #families: ReadonlySet<string>;
  readonly #wantedLine: RegExp;
  readonly #samples: Sample[] = [];
  #unfinished: Buffer[] = [];
  /** The family that the last TYPE comment began, if nobody asked for it. */
  #unwanted: string | undefined;

  constructor(families: readonly string[], edges: Edges = {}) {
    this.#families = new Set(families);
    this.#wantedLine = linePattern(families, edges);
  }

  write(chunk: Buffer | string): this {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    const [first, last] = [bytes.indexOf(newline) + 1, bytes.lastIndexOf(newline) + 1];
    if (first > 0) {
      this.#readLines(Buffer.concat([...this.#unfinished, bytes.subarray(0, first)]));
      this.#readLines(bytes.subarray(first, last));
      this.#unfinished = [];
    }
    this.#unfinished.push(bytes.subarray(last));
    return this;
  }

  end(): Sample[] {
    return this.write('\n').#samples;
  }

  /** Whole lines: comments one by one, and the samples between them as a block. */
  #readLines(bytes: Buffer): void {
    for (let start = 0, end; start < bytes.length; start = end) {
      if (bytes[start] === hash) {
        end = bytes.indexOf(newline, start) + 1;
        this.#readComment(bytes.toString('latin1', start, end));
        continue;
      }
      end = bytes.indexOf(hash, start);
      while (end > 0 && bytes[end - 1] !== newline) end = bytes.indexOf(hash, end + 1);
      if (end < 0) end = bytes.length;
      if (!this.#isUnwanted(bytes, start, end)) this.#readBlock(bytes.toString('utf8', start, end));
    }
  }

  #readComment(line: string): void {
    if (!line.startsWith('# TYPE ')) return;
    const family = line.slice(7, line.indexOf(' ', 7));
    this.#unwanted = suffixes.some((suffix) => this.#families.has(family + suffix)) ? undefined : family;
  }

  /** A family's lines are together, but one with no TYPE may follow them. So the last line must still be its own. */
  #isUnwanted(bytes: Buffer, start: number, end: number): boolean {
    const family = this.#unwanted;
    if (family === undefined) return false;
    const lastLine = Math.max(start, bytes.lastIndexOf(newline, Math.max(0, end - 2)) + 1);
    const name = /^[\w:]*/.exec(bytes.toString('latin1', lastLine, end))?.[0];
    if (suffixes.some((suffix) => name === family + suffix)) return true;
    this.#unwanted = undefined;
    return false;
  }

  #readBlock(text: string): void {
    for (let match; (match = this.#wantedLine.exec(text));) {
      const sample = parseKnownSample(match[0], match[1] ?? '', match[2] ?? '');
      if (sample && Number.isFinite(sample.value)) this.#samples.push(sample);
    }
  }
}

export function parseSamples(page: string, families: readonly string[]): Sample[] {
  return new SampleParser(families).write(page).end();
}

/** Many mappings ask about one page, so it is sorted by name only once. */
const indexes = new WeakMap<readonly Sample[], Map<string, Sample[]>>();

function indexOf(samples: readonly Sample[]): Map<string, Sample[]> {
  const known = indexes.get(samples);
  if (known) return known;
  const index = new Map<string, Sample[]>();
  samples.forEach((sample) => {
    if (!Number.isFinite(sample.value)) return;
    const named = index.get(sample.name);
    if (named) named.push(sample);
    else index.set(sample.name, [sample]);
  });
  indexes.set(samples, index);
  return index;
}

/** Questions about the samples of one process. Only the names of `Family` compile, so a mapping's list is whole. */
export class Metrics<Family extends string> {
  readonly #byName: ReadonlyMap<string, readonly Sample[]>;

  /** `samples` must not change afterwards. */
  constructor(samples: readonly Sample[]) {
    this.#byName = indexOf(samples);
  }

  /** Those that have all the given labels. */
  series(name: SeriesName<Family>, having: Sample['labels'] = {}): Sample[] {
    let found = this.#byName.get(name)?.slice() ?? [];
    for (const [key, value] of Object.entries(having))
      found = found.filter(({ labels }) => labels[key] === value);
    return found;
  }

  /** Null if there is no such series. */
  sum(name: SeriesName<Family>, having?: Sample['labels']): number | null {
    return this.series(name, having).reduce<number | null>((total, { value }) => (total ?? 0) + value, null);
  }

  sumBy(name: SeriesName<Family>, label: string, having?: Sample['labels']): Record<string, number> {
    const sums = new Map<string, number>();
    this.series(name, having).forEach(({ labels, value }) => {
      const key = labels[label] ?? '';
      sums.set(key, (sums.get(key) ?? 0) + value);
    });
    return Object.fromEntries(sums);
  }

  /** Summed over its series, bucket by bucket. */
  histogram(family: Family, having?: Sample['labels']): Histogram | null {
    // The count is the last line of a paste, and is not used if it may be cut off.
    const count =
      this.sum(`${family}_count`, having) ?? this.sum(`${family}_bucket`, { ...having, le: '+Inf' });
    const sum = this.sum(`${family}_sum`, having);
    if (count === null || sum === null) return null;
    const buckets = Object.entries(this.sumBy(`${family}_bucket`, 'le', having))
      .map(([edge, seen]): [number, number] => [Number.parseFloat(edge), seen])
      .filter(([edge]) => Number.isFinite(edge));
    return { count, sum, buckets: buckets.sort(([a], [b]) => a - b) };
  }

  /** A time in seconds, as milliseconds since the epoch. */
  time(family: Family): number | null {
    const seconds = this.sum(family);
    return seconds === null || seconds < 0 || seconds > 1e11 ? null : Math.round(seconds * 1000);
  }
}

type SeriesName<Family extends string> = Family | `${Family}_${'bucket' | 'sum' | 'count'}`;
