import { redactQuote } from '../../core/redact.ts';
import { programs } from './observations.ts';
import type { Program } from './observations.ts';

type Values = Record<string, string>;

/** They tell how a member joined, and so differ in every cluster. */
const ofJoining = /^--initial-/;
const secret = /passw|secret|token$|key$|credential|^--discovery$/;

/** The host's own address and names stand as one word, so that the masters' flags can be compared. */
function neutral(value: string, ownNames: string[]): string {
  const words = value.split(/(?<between>[^\w.-]+)/);
  return words.map((word) => (ownNames.includes(word) ? 'HOST' : word)).join('');
}

/** From a command line without the program's name. A flag that is given twice keeps both values. */
export function flagsOf(words: string[], ownNames: string[]): Values {
  const flags = new Map<string, string>();
  for (const [index, word] of words.entries()) {
    const { name, given } = /^(?<name>--?[a-z][\w-]{0,80})(?:=(?<given>.*))?$/.exec(word)?.groups ?? {};
    if (name === undefined || ofJoining.test(name)) continue;
    const following = words[index + 1]?.startsWith('-') === false ? words[index + 1] : undefined;
    const value = secret.test(name)
      ? '[redacted]'
      : redactQuote(neutral(given ?? following ?? 'true', ownNames));
    flags.set(name, [flags.get(name), value.slice(0, 200)].filter(Boolean).join(' '));
  }
  return Object.fromEntries(flags);
}

interface Process {
  program: Program;
  values: Values;
}

const onAnyHost = [undefined, 'HOST', '0.0.0.0', '::', '127.0.0.1', '::1'];

/** Of several on one host, the one that names the host. Better none than the wrong one. */
function ownOne(all: Process[]): Process | undefined {
  const possible = all.filter(({ values }) => onAnyHost.includes(values['--bind-address']));
  const namesHost = ({ values }: Process): boolean =>
    values['--name'] === 'HOST' || values['--bind-address'] === 'HOST';
  const [only, another] = possible.length > 1 ? possible.filter(namesHost) : possible;
  return another ? undefined : only;
}

/** The output of the `flags` verb. */
export function readFlags(text: string, ownNames: string[]): Record<string, Values> {
  const names = Object.keys(programs) as Program[];
  const processes = text.split(/^process /m).flatMap((part): Process[] => {
    const [command = '', ...lines] = part.split('\n');
    const program = names.find((name) => command !== '' && name.startsWith(command));
    const words = lines.filter((line) => line.startsWith('word ')).map((line) => line.slice(5));
    const files = [...part.matchAll(/^file (?<flag>[\w-]+) (?<sum>\w+)$/gm)].map(
      ({ groups: { flag = '', sum = '' } = {} }) => [`the file of --${flag}`, sum] as const,
    );
    return program
      ? [{ program, values: { ...flagsOf(words, ownNames), ...Object.fromEntries(files) } }]
      : [];
  });
  const own = names.flatMap((name) => ownOne(processes.filter(({ program }) => program === name)) ?? []);
  return Object.fromEntries(own.map(({ program, values }) => [program, values]));
}
