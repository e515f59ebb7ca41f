import { anyProgram, loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

/** These two take the lines that no other pattern knows, by their level. */
export const unknownLines = {
  fatal: {
    name: 'fatal',
    from: anyProgram,
    says: [],
    finding: 'log-fatal-error',
    weight: 'symptom',
    summary: '{who} stopped with an error that planeprobe does not know: {message}',
    next: 'Start from the quoted line, and the lines just before it.',
  },
  error: {
    name: 'error',
    from: anyProgram,
    says: [],
    finding: 'log-repeated-error',
    weight: 'note',
    atLeast: 3,
    routine: true,
    quietSeconds: 600,
    summary: '{who} logged an error that planeprobe does not know ({times}): {message}',
    next: 'Start from the quoted line. Add the log of the program or address that it names.',
  },
} satisfies Record<string, LogPattern>;

/** What is left of a crash whose first line was not pasted. A program that goes on after it has not crashed. */
export const stackPatterns: LogPattern[] = loggedBy(anyProgram, [
  {
    name: 'stack-frame',
    says: [' +0x'],
    matches: /\.go:\d+ \+0x[\da-f]+$/,
    finding: 'log-fatal-error',
    weight: 'hint',
    atLeast: Infinity,
    quietSeconds: 5,
    summary: '{who} printed a stack trace, which is a sign of a crash.',
    next: 'Add the lines before the trace: the first of them says why.',
  },
]);
