import { createHash, createHmac } from 'node:crypto';

interface KnownKey {
  type: string;
  /** Base64, as in the file. */
  key: string;
  marker: string | undefined;
}

/** How OpenSSH names a host in known_hosts. */
export function knownHostsName(host: string, port: number): string {
  return (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
}

function globMatches(pattern: string, name: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`, 'i').test(name);
}

function names(field: string, name: string): boolean {
  if (field.startsWith('|1|')) {
    const [, , salt = '', hash] = field.split('|');
    return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  }
  const matching = field.split(',').filter((pattern) => globMatches(pattern.replace(/^!/, ''), name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

/** The entries of a known_hosts file that concern `name`. */
export function knownKeys(text: string, name: string): KnownKey[] {
  return text.split('\n').flatMap((line) => {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith('@') ? fields.shift() : undefined;
    const [hosts, type, key] = fields;
    return hosts && type && key && !hosts.startsWith('#') && names(hosts, name)
      ? [{ type, key, marker }]
      : [];
  });
}

export function judgeKey(known: KnownKey[], offered: Buffer): 'trusted' | 'revoked' | 'changed' | 'unknown' {
  const same = known.filter(({ key }) => key === offered.toString('base64'));
  if (same.some(({ marker }) => marker === '@revoked')) return 'revoked';
  if (same.some(({ marker }) => marker === undefined)) return 'trusted';
  return known.some(({ marker }) => marker === undefined) ? 'changed' : 'unknown';
}

export function fingerprint(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}
