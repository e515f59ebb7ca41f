/** The output of a verb: lines that each begin with a word saying what they hold. */
export class HostReport {
  readonly lines: readonly (readonly [word: string, rest: string])[];

  constructor(output: string) {
    this.lines = output.split('\n').map((line) => {
      const space = line.indexOf(' ');
      return space < 0 ? [line, ''] : [line.slice(0, space), line.slice(space + 1).trim()];
    });
  }

  all(word: string): string[] {
    return this.lines.filter(([first]) => first === word).map(([, rest]) => rest);
  }

  last(word: string): string | undefined {
    return this.all(word).at(-1);
  }

  has(word: string): boolean {
    return this.last(word) !== undefined;
  }

  /** Each `word` line, with the name in the `heading` line before it. */
  under(heading: string, word: string): { heading: string; rest: string }[] {
    let current = '';
    return this.lines.flatMap(([first, rest]) => {
      if (first === heading) current = rest;
      return first === word ? [{ heading: current, rest }] : [];
    });
  }
}
