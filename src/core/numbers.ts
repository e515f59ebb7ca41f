type Maybe = number | null | undefined;

export function known(values: Maybe[]): number[] {
  return values.filter((value) => typeof value === 'number');
}

export function sum(values: Maybe[]): number {
  return values.reduce<number>((total, value) => (typeof value === 'number' ? total + value : total), 0);
}

/** Null when none is known. */
export function highest(values: Maybe[]): number | null {
  return known(values).reduce<number | null>((most, value) => Math.max(most ?? value, value), null);
}

export function lowest(values: Maybe[]): number | null {
  return known(values).reduce<number | null>((least, value) => Math.min(least ?? value, value), null);
}

export function median(values: Maybe[]): number | null {
  const sorted = known(values).sort((a, b) => a - b);
  return sorted[Math.floor((sorted.length - 1) / 2)] ?? null;
}

/** Keeps the noise of floating point out of the JSON. */
export function rounded(value: number): number {
  return Math.round(value * 1000) / 1000;
}

/** The loss in percent that would show `lost` or fewer of `sent` only 5% of the time (Clopper-Pearson). */
export function lossBound(lost: number, sent: number): number {
  if (lost >= sent) return 100;
  const chanceOfSoFew = (p: number): number => {
    let logTerm = sent * Math.log1p(-p);
    let total = Math.exp(logTerm);
    for (let k = 1; k <= lost; k += 1) {
      logTerm += Math.log(((sent - k + 1) / k) * (p / (1 - p)));
      total += Math.exp(logTerm);
    }
    return total;
  };
  let [low, high] = [lost / sent, 1];
  // With this many losses the bound lies close to the share, and the sum would only take long.
  if (lost > 5000) return rounded(Math.min(100, 100 * (low + 1.645 * Math.sqrt((low * (1 - low)) / sent))));
  for (let step = 0; step < 24; step += 1) {
    const middle = (low + high) / 2;
    if (chanceOfSoFew(middle) > 0.05) low = middle;
    else high = middle;
  }
  return rounded(high * 100);
}
