import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';

export function bytes(value: number): string {
  return prettyBytes(value);
}

export function bitRate(bitsPerSecond: number): string {
  return `${prettyBytes(bitsPerSecond, { bits: true })}/s`;
}

function decimalsOf(size: number): number {
  if (size >= 10) return 0;
  return size >= 1 ? 1 : 2;
}

/** Three digits at most, without noise: 0.42, 7.5, 233, 12,000. */
export function number(value: number): string {
  const digits = decimalsOf(Math.abs(value));
  // toLocaleString would build a formatter on every call, which is most of the cost of a diagnosis.
  return String(Number(value.toFixed(digits))).replace(/\B(?=(?:\d{3})+$)/g, ',');
}

export function percent(value: number): string {
  return `${number(value)}%`;
}

/** A latency. */
export function millis(ms: number): string {
  return ms >= 1000 ? `${number(ms / 1000)} s` : `${number(ms)} ms`;
}

/** An age or a span: "25 minutes". */
export function duration(ms: number): string {
  return prettyMs(Math.max(1000, ms), { compact: true, verbose: true });
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : many}`;
}

export function howOften(count: number): string {
  return count === 1 ? 'once' : plural(count, 'time');
}

const conjunction = new Intl.ListFormat('en-GB');

export function list(items: Iterable<string>): string {
  return conjunction.format(items);
}

export function iso(at: number): string {
  return new Date(at).toISOString();
}

export function isoOrNull(at: number | null | undefined): string | null {
  return typeof at === 'number' ? iso(at) : null;
}

/** Text from a cluster or a file, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu, (found) =>
    /\s/.test(found) ? ' ' : '\ufffd',
  );
}

/** With its place in a file. A live source has none. */
export function cited(text: string, cite: string | null | undefined): string {
  return cite ? `${text} (${cite})` : text;
}
