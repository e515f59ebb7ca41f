import { stripVTControlCharacters } from 'node:util';
import { printable } from '../core/format.ts';

const hidden = '[redacted]';
const maxInput = 8000;
const maxOutput = 1000;

const secretWord = String.raw`(?:passw(?:or)?d|passphrase|pwd|token|secret|credentials?|authorization|(?:api|access|private|certificate|client|encryption)[-_ ]?key)`;
const value = String.raw`(?:\\?"[^"]*"?|'[^']*'?|\S+)`;
// Go chains errors with colons: `failed to read secret: secrets "x" not found` assigns nothing.
const goingOn = String.raw`(?<= (?:secret|token|credentials): )[a-z]+ ["a-z]`;

const credentials: [RegExp, string][] = [
  [/-----BEGIN [^]*?(?:-----END [A-Z ]+-----|$)/g, hidden],
  [/(:\/\/)[^\s/]*@/g, `$1${hidden}@`],
  // A URL that was cut inside its password has no @ yet.
  [/(:\/\/)[^\s/:[]+:(?!\d+$)[^\s/]+$/, `$1${hidden}`],
  [/(https?:\/\/[^\s?"']{1,300}\?)(?!timeout=\w+(?![^\s"']))[^\s"']+/g, `$1${hidden}`],
  [/\b(Bearer|Basic) +[\w.~+/=-]{8,}/g, `$1 ${hidden}`],
  [new RegExp(String.raw`(--[\w-]{0,40}${secretWord}(?:-data)? +)${value}`, 'gi'), `$1${hidden}`],
  [
    new RegExp(
      String.raw`(${secretWord}(?:[-_]?(?:data|key|id))?\\?["']? ?[=:] *)(?!\[redacted|${goingOn})${value}`,
      'gi',
    ),
    `$1${hidden}`,
  ],
  [/((?:^| )(?:-u|--user)[ =]\S{1,80}?:)\S+/g, `$1${hidden}`],
  // kubeadm's bootstrap token, whole or cut; a JSON web token; a key in hex or base64.
  [/(?<![\w.-])[a-z0-9]{6}\.(?:[a-z0-9]{16}\b|(?=[a-z]*\d)[a-z0-9]+$)/g, hidden],
  [/\beyJ[\w.-]{10,}/g, hidden],
  [/(?<![\w+/]|sha256:)(?=[a-zA-Z+]{0,31}\d)[a-zA-Z\d+]{32,}[\w+/]*={0,2}/g, hidden],
  [/(?<![\w+/])(?=[\w+/]*[A-Z])[a-zA-Z\d+/]{20,}={1,2}(?![\w"])/g, hidden],
];

/** Where the quoted string, object or list that opens at `start` ends. The text's end if it never closes. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '\\') at++;
    else if (char === '"') quoted = !quoted;
    else if (!quoted && '{['.includes(char)) depth++;
    else if (!quoted && '}]'.includes(char)) depth--;
    if (depth <= 0 && !quoted) return at + 1;
  }
  return text.length;
}

const harmlessValue = /^(?:""|\{\}|\[\]|"(?:object|array|string|null|integer|boolean)"|\{\{ ?[\w.]+ ?\}\})$/;
const secretField = /files|users|commands|content|ignition|args|env|data|token|secret|passw|key|auth|init/i;

/** Validation errors repeat what they refuse, which may be a whole bootstrap config. */
function withoutValues(text: string): string {
  const opening = /(?:Invalid|Unsupported|Duplicate) value: (?=["[])|(?=\{)/g;
  let kept = '';
  let from = 0;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const start = found.index + found[0].length;
    const end = endOfValue(text, start);
    const refused = text.slice(start, end);
    const field = /([^\s.]*\.?[^\s.]*): $/.exec(text.slice(Math.max(0, found.index - 120), found.index))?.[1];
    const plain = /^"[\w./:-]{1,63}"$/.test(refused) && field !== undefined && !secretField.test(field);
    kept += text.slice(from, start) + (plain || harmlessValue.test(refused) ? refused : hidden);
    from = opening.lastIndex = end;
  }
  return kept + text.slice(from);
}

/** A controller's or a task's message on one line, word for word, less whatever may be a credential. */
export function redact(message: string): string {
  // Webhooks that refuse a change append a diff of the spec.
  const text = withoutValues(
    stripVTControlCharacters(message.slice(0, maxInput)).replace(/\bDiff:[^]*/, `Diff: ${hidden}`),
  );
  const safe = credentials.reduce((rest, [pattern, mask]) => rest.replace(pattern, mask), text);
  const line = printable(safe.replace(/\s+/g, ' ').trim());
  return line.length > maxOutput ? `${line.slice(0, maxOutput)}…` : line;
}
