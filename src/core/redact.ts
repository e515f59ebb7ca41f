import { stripVTControlCharacters } from 'node:util';
import { printable } from './format.ts';

const hidden = '[redacted]';
const maxInput = 8000;
const maxOutput = 1000;

const keyWord = '(?:api|access|private|certificate|client|encryption)[-_ ]?key';
const secretWord = `(?:passw(?:or)?d|passphrase|pwd|token|secret|credentials?|authorization|${keyWord})`;
const secretName = String.raw`${secretWord}(?:[-_]?(?:data|key|id))?`;
const value = String.raw`(?!\[redacted)(?:(?:Bearer|Basic) )?(?:\\?"[^"]*"?|'[^']*'?|\S+)`;
// Go chains errors with colons: `failed to read secret: secrets "x" not found` assigns nothing.
const errorChain = String.raw`(?<= (?:secret|token|credentials): )[a-z]+ ["a-z]|no such file|permission denied`;

// In each pattern, the group `keep` stays and the rest of the match is hidden.

/** A credential wherever it stands, even in a sentence of our own. */
const certain = [
  /(?<keep>)-----BEGIN [^]*?(?:-----END [A-Z ]+-----|$)/g,
  /(?<keep>:\/\/)(?:[^\s/:@[]+:(?!\d+\b)[^\s@]{0,200}(?=@)[^\s/]*|[^\s/]*)(?=@)/g,
  // A URL that was cut inside its password has no @ yet.
  /(?<keep>:\/\/)[^\s/:[]+:(?!\d+\W*$)[^\s/]+$/g,
  /(?<keep>[?&](?:[\w-]{0,20}signature|sig)=)[^\s"'&]+/gi,
  /(?<keep>\b(?:Bearer|Basic) +)(?![a-z]+\b)[\w.~+/=-]{8,}/g,
  new RegExp(String.raw`(?<keep>${secretName}(?:=|\\?["'] ?: *(?=\\?["'])))${value}`, 'gi'),
  /(?<keep>(?:^|[ '"])(?:-u|--user)[ =]\S{1,80}?:)(?!PASSWORD)\S+/g,
  // A JSON web token.
  /(?<keep>)\beyJ[\w.-]{10,}/g,
];

/** Only in text from others: our own "etcd.password: needs a value" has this form too. */
const likely = [
  new RegExp(String.raw`(?<keep>--[\w-]{0,40}${secretWord}(?:-data)? +)${value}`, 'gi'),
  new RegExp(String.raw`(?<keep>${secretName}\\?["']? ?[=:] *)(?! |${errorChain})${value}`, 'gi'),
  // kubeadm's bootstrap token.
  /(?<keep>)(?<![\w.-])[a-z0-9]{6}\.[a-z0-9]{16}\b/g,
];

const objectName = String.raw`[a-z\d][\w.:%-]{0,252}`;
const quoteMark = String.raw`\\{0,3}"`;
/** Cluster API names a Secret after its cluster and its purpose. The purpose stays, since it tells what is missing. */
const purpose = String.raw`-(?:kubeconfig|ca|etcd|sa|proxy)(?![\w.-])`;
const secretObject = String.raw`(?:${objectName}(?=${purpose})|${objectName})`;

/** A Secret's name can tell what it guards. Each entry is what stands before the name. */
const beforeSecretName = [
  // A request's path, and its field selector.
  String.raw`/namespaces/[\w-]{1,63}/secrets/`,
  String.raw`/secrets\?[^\s"]{0,300}?metadata\.name(?:=|%3D)`,
  // A storage key, under any prefix. /run/secrets is a folder in every pod.
  String.raw`(?<!/run)/secrets/[\w-]{1,63}/`,
  // Errors of the API server, the kubelet and controllers.
  String.raw`\b[Ss]ecrets? ${quoteMark}(?:[\w-]{1,63}(?:${quoteMark})?/(?:${quoteMark})?)?`,
  String.raw`\b[Ss]ecret (?!and/or)[a-z\d-]{1,63}/`,
  String.raw`kubernetes\.io[/~]secret/`,
  String.raw`\bv1/Secret, namespace: [\w-]{0,63}, name: `,
  String.raw`\bResource:${quoteMark}secrets${quoteMark},[^]{0,200}?\bName:${quoteMark}`,
];

const secretNames = [
  ...beforeSecretName.map((before) => new RegExp(`(?<keep>${before})${secretObject}`, 'g')),
  /(?<keep>\bimage pull secrets \()(?!\[redacted)[^)]{1,2000}/g,
  // A trace's fields, which come in any order, and the kubelet's watch of one Secret.
  new RegExp(String.raw`(?<keep>\bresource:secrets,\S{0,600}?(?<=,)name:)${objectName}`, 'g'),
  new RegExp(String.raw`(?<keep>[(,]name:)${objectName}(?=[^]{0,800}?\bresource:secrets\b)`, 'g'),
  new RegExp(
    String.raw`(?<keep>\bobject-${quoteMark}[\w-]{1,63}${quoteMark}/${quoteMark})${objectName}`,
    'g',
  ),
];

const origin = String.raw`(?:${quoteMark})?https?://[^\s/"]{1,300}/`;
/** The API server adds its time-out to every URL. */
const anyPath = String.raw`(?!\[redacted|\?timeout=\w+(?![^\s"\\]))[^\s"\\]+`;

/** A webhook's path is often its only credential. All that the control plane posts outside its own API is to a webhook. */
const webhookPaths = [
  new RegExp(
    String.raw`(?<keep>(?:\b(?:Post|POST) |[Ww]ebhook[^]{0,300}?)${origin})(?!apis?\b)${anyPath}`,
    'g',
  ),
  new RegExp(
    String.raw`(?<keep>(?:call webhook|calling webhook \S{1,260}|webhook \w+ request): Post ${origin})${anyPath}`,
    'g',
  ),
];

/** Only in what a provisioning tool says, which handles keys. Elsewhere these are container IDs and list options. */
const possible = [
  /(?<keep>https?:\/\/[^\s?"']{1,300}\?)(?!timeout=\w+(?![^\s"']))[^\s"']+/g,
  // A bootstrap token that was cut; a key in hex or base64.
  /(?<keep>)(?<![\w.-])[a-z0-9]{6}\.(?=[a-z]*\d)[a-z0-9]+$/g,
  /(?<keep>)(?<![\w+/]|sha256:)(?=[a-zA-Z+]{0,31}\d)[a-zA-Z\d+]{32,}[\w+/]*={0,2}/g,
  /(?<keep>)(?<![\w+/])(?=[\w+/]*[A-Z])[a-zA-Z\d+/]{20,}={1,2}(?![\w"])/g,
];

const inQuotes = [...secretNames, ...webhookPaths, ...likely];

function hide(patterns: RegExp[], text: string): string {
  return patterns.reduce((rest, pattern) => rest.replace(pattern, `$<keep>${hidden}`), text);
}

/** For a message of our own, which may repeat what it was given. */
export function redact(message: string): string {
  return hide(certain, message);
}

/** For text that others wrote, such as a log line or a library's error. */
export function redactQuote(text: string): string {
  return hide(inQuotes, redact(text));
}

const ownWords = new Set(['detail', 'error', 'cite', 'source', 'summary', 'next', 'notes', 'msg']);
/** Text without any of these is a name or an ID, as nearly all of a calm round is. */
const freeText = /[\s=@"]|eyJ|\/secrets\//;

function redactField(text: string, field: string): string {
  if (!freeText.test(text)) return text;
  if (!ownWords.has(field)) return redactQuote(text);
  // A summary is in our words, but may quote a line.
  return field === 'summary' ? hide([...secretNames, ...webhookPaths], redact(text)) : redact(text);
}

/** Redacts every string in plain data. What holds no credential is returned as it is, not copied. */
export function redactAll<T>(data: T, field = ''): T {
  if (typeof data === 'string') return redactField(data, field) as T;
  if (typeof data !== 'object' || data === null) return data;
  const isList = Array.isArray(data);
  let copy: T | undefined;
  for (const key of (isList ? data.keys() : Object.keys(data)) as Iterable<keyof T>) {
    const item = data[key];
    if (typeof item === 'number') continue;
    const safe = redactAll(item, isList ? field : String(key));
    if (safe !== item) (copy ??= (isList ? [...data] : { ...data }) as T)[key] = safe;
  }
  return copy ?? data;
}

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
    const field = /[^\s.]*\.?[^\s.]*(?=: $)/.exec(
      text.slice(Math.max(0, found.index - 120), found.index),
    )?.[0];
    const plain = /^"[\w./:-]{1,63}"$/.test(refused) && field !== undefined && !secretField.test(field);
    kept += text.slice(from, start) + (plain || harmlessValue.test(refused) ? refused : hidden);
    from = opening.lastIndex = end;
  }
  return kept + text.slice(from);
}

/** A controller's or a task's message on one line, word for word, without whatever may be a credential. */
export function redactProvisioning(message: string): string {
  // Webhooks that refuse a change append a diff of the spec.
  const text = withoutValues(
    stripVTControlCharacters(message.slice(0, maxInput)).replace(/\bDiff:[^]*/, `Diff: ${hidden}`),
  );
  const line = printable(hide(possible, redactQuote(text)).replace(/\s+/g, ' ').trim());
  return line.length > maxOutput ? `${line.slice(0, maxOutput)}…` : line;
}
