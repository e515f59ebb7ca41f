import type { Histogram } from '../core/fields.ts';
import type { Edges, Sample } from '../core/mapping.ts';

const samplePattern =
  /^(?<name>[a-z_][\w:]*)(?:\{(?<labelText>.{0,2000})\})?[ \t]+(?<digits>[-+\d.e]+|NaN|[+-]Inf)(?: -?\d+)?\s*$/i;
const labelPattern = /\b(?<key>\w+)="(?<quoted>(?:[^"\\]|\\.)*)"/g;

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

/** Takes a page in chunks that may end anywhere, and keeps the finite samples of the wanted families. */
export class SampleParser {
  readonly #wanted: RegExp;
  readonly #samples: Sample[] = [];
  #unfinished = '';

  constructor(families: readonly string[], edges: Edges = {}) {
    const names = families.map((family) => {
      const only = edges[family]?.join('|');
      const bucket = only === undefined ? '' : `(?=.*[{,]le="(?:${only})(?:\\.0)?")`;
      return `${family}(?:_bucket${bucket}|_sum|_count)?`;
    });
    // One pass that skips the thousands of lines nobody asked for.
    this.#wanted = new RegExp(`^(?:${names.join('|')})[{ \\t].*`, 'gm');
  }

  write(chunk: string): this {
    const end = chunk.lastIndexOf('\n') + 1;
    if (end > 0) {
      for (const [line] of (this.#unfinished + chunk.slice(0, end)).matchAll(this.#wanted)) {
        const sample = parseSample(line);
        if (sample && Number.isFinite(sample.value)) this.#samples.push(sample);
      }
      this.#unfinished = '';
    }
    this.#unfinished += chunk.slice(end);
    return this;
  }

  end(): Sample[] {
    return this.write('\n').#samples;
  }
}

export function parseSamples(page: string, families: readonly string[]): Sample[] {
  return new SampleParser(families).write(page).end();
}

/** Questions about the samples of one process. Only the names of `Family` compile, so a mapping's list is whole. */
export class Metrics<Family extends string> {
  readonly #samples: readonly Sample[];

  constructor(samples: readonly Sample[]) {
    this.#samples = samples;
  }

  /** Those that have all the given labels. */
  series(name: SeriesName<Family>, having: Sample['labels'] = {}): Sample[] {
    const wanted = Object.entries(having);
    return this.#samples.filter(
      (sample) =>
        sample.name === name &&
        Number.isFinite(sample.value) &&
        wanted.every(([key, value]) => sample.labels[key] === value),
    );
  }

  /** Null if there is no such series. */
  sum(name: SeriesName<Family>, having?: Sample['labels']): number | null {
    return this.series(name, having).reduce<number | null>((total, { value }) => (total ?? 0) + value, null);
  }

  sumBy(name: SeriesName<Family>, label: string, having?: Sample['labels']): Record<string, number> {
    const sums = new Map<string, number>();
    for (const { labels, value } of this.series(name, having)) {
      const key = labels[label] ?? '';
      sums.set(key, (sums.get(key) ?? 0) + value);
    }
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
