// A server, or a gateway in front of it, may repeat the credential that it was sent. No pattern knows every token, so
// what was sent is looked for itself.

const hidden = '[redacted]';
/** A part of a credential that is this long is hidden too: servers cut and escape what they repeat. */
const partLength = 8;
/** A shorter password may be an ordinary word, such as the name of a job. */
const unmistakableLength = 20;

/** The secrets in an Authorization header: a token, or a basic login and its password. */
export function secretsOf(authorization: unknown): string[] {
  if (typeof authorization !== 'string') return [];
  const value = authorization.slice(authorization.indexOf(' ') + 1);
  if (!authorization.startsWith('Basic ')) return [value];
  const login = Buffer.from(value, 'base64').toString();
  return [value, login.slice(login.indexOf(':') + 1)];
}

/** For an answer that holds data, which may be large and must stay as it is. */
export function hideInData(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret.length >= unmistakableLength)
    .reduce((rest, secret) => rest.replaceAll(secret, hidden), text);
}

function spellingsOf(secret: string): string[] {
  return [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)];
}

/** For an error's text. It hides each secret however short, and any longer part of one. */
export function hideInError(text: string, secrets: string[]): string {
  const spellings = secrets.filter(Boolean).flatMap(spellingsOf);
  const isSecret = new Uint8Array(text.length);
  for (const spelling of new Set(spellings)) {
    const length = Math.min(partLength, spelling.length);
    const parts = new Set<string>();
    for (let at = 0; at + length <= spelling.length; at++) parts.add(spelling.slice(at, at + length));
    for (let at = 0; at + length <= text.length; at++) {
      if (parts.has(text.slice(at, at + length))) isSecret.fill(1, at, at + length);
    }
  }
  let [safe, from] = ['', 0];
  for (let start = isSecret.indexOf(1); start >= 0; start = isSecret.indexOf(1, from)) {
    safe += text.slice(from, start) + hidden;
    const end = isSecret.indexOf(0, start);
    from = end < 0 ? text.length : end;
  }
  return safe + text.slice(from);
}
