/**
 * Where a sticky pattern that is tried at `index` ends, or -1. It builds no match and no groups, which on the lines
 * that fill a large log cost more than the search does.
 */
export function endOf(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** The text from `index` to the next quotation mark. */
export function quotedAt(text: string, index: number): string {
  return text.slice(index, text.indexOf('"', index));
}

const [zero, point, letterM, letterS] = [48, 46, 109, 115];

const isDigit = (code: number): boolean => code >= zero && code <= zero + 9;

/** The digits that begin at `index`. A slice for `Number` costs several times as much. */
export function integerAt(text: string, index: number): number {
  let value = 0;
  for (let at = index; isDigit(text.charCodeAt(at)); at++) value = value * 10 + text.charCodeAt(at) - zero;
  return value;
}

/** A duration such as `12.5ms` that begins at `index`. Undefined in any other unit. */
export function plainMillisAt(text: string, index: number): number | undefined {
  let digits = 0;
  let divisor = 0;
  let at = index;
  for (; ; at++) {
    const code = text.charCodeAt(at);
    if (isDigit(code)) {
      digits = digits * 10 + code - zero;
      divisor *= 10;
    } else if (code === point && divisor === 0) divisor = 1;
    else break;
  }
  const isMillis = at > index && text.charCodeAt(at) === letterM && text.charCodeAt(at + 1) === letterS;
  return isMillis ? digits / (divisor || 1) : undefined;
}
