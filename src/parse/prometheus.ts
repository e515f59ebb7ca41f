import type { Histogram } from '../core/fields.ts';

export interface Sample {
  labels: Record<string, string>;
  value: number;
}

/** The samples of a metrics page whose names start with one of the given prefixes. */
export class MetricsPage {
  readonly #samples = new Map<string, Sample[]>();

  constructor(text: string, prefixes: readonly string[]) {
    // One pass that skips the thousands of lines nobody asked for.
    const line = new RegExp(`^((?:${prefixes.join('|')})\\w*)(?:\\{(.{0,2000})\\})?[ \\t]+(\\S+)`, 'gm');
    for (const [, name = '', labelText = '', digits] of text.matchAll(line)) {
      const value = Number(digits);
      if (!Number.isFinite(value)) continue;
      const pairs = [...labelText.matchAll(/\b(\w+)="((?:[^"\\]|\\.)*)"/g)];
      const labels = Object.fromEntries(pairs.map(([, key = '', label = '']) => [key, detached(label)]));
      const known = this.#samples.get(name) ?? [];
      known.push({ labels, value });
      this.#samples.set(name, known);
    }
  }

  all(name: string): Sample[] {
    return this.#samples.get(name) ?? [];
  }

  /** Summed over its series. */
  value(name: string): number | null {
    const samples = this.all(name);
    return samples.length > 0 ? samples.reduce((sum, { value }) => sum + value, 0) : null;
  }

  histogram(name: string): Histogram | null {
    const [count, sum] = [this.value(`${name}_count`), this.value(`${name}_sum`)];
    if (count === null || sum === null) return null;
    const buckets = this.all(`${name}_bucket`)
      .map(({ labels, value }): [number, number] => [Number(labels.le), value])
      .filter(([edge]) => Number.isFinite(edge));
    return { count, sum, buckets: buckets.sort(([a], [b]) => a - b) };
  }

  /** Milliseconds since the epoch. */
  get processStartedAt(): number | null {
    const seconds = this.value('process_start_time_seconds');
    return seconds === null || seconds < 0 || seconds > 1e11 ? null : Math.round(seconds * 1000);
  }
}

/** A slice would keep the whole page in memory for as long as an observation holds it. */
function detached(slice: string): string {
  return Buffer.from(slice).toString();
}
