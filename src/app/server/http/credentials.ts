import { createHash, timingSafeEqual } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { decodeText } from '../../../core/decode.ts';
import { fileProblem, InputError, messageOf } from '../../../core/errors.ts';
import type { WebConfig } from '../../config/schema.ts';

export interface Certificate {
  cert: string;
  key: string;
}

/** The accepted logins. Null: none is needed. */
export type Logins = { challenges: string[]; digests: Buffer[] } | null;

async function read(key: string, path: string): Promise<string> {
  try {
    return decodeText(await readFile(path));
  } catch (error) {
    throw new InputError(`web.${key}: cannot read ${path}: ${fileProblem(error)}`);
  }
}

export async function readCertificate(tls: NonNullable<WebConfig['tls']>): Promise<Certificate> {
  return { cert: await read('tls.cert', tls.cert), key: await read('tls.key', tls.key) };
}

export function checkCertificate(certificate: Certificate): Certificate {
  try {
    // Node takes an empty string for "none", and would then fail every handshake.
    if (!certificate.cert || !certificate.key) throw new Error('a file is empty');
    createSecureContext(certificate);
    return certificate;
  } catch (error) {
    throw new InputError(`web.tls: expected a PEM certificate and its key: ${messageOf(error)}`);
  }
}

async function secretsIn(key: string, path: string): Promise<string[]> {
  const secrets = (await read(key, path)).split('\n').flatMap((line) => line.trim() || []);
  if (secrets.length === 0) throw new InputError(`web.${key}: ${path} is empty`);
  return secrets;
}

function digest(scheme: string, secret: string): Buffer {
  return createHash('sha256').update(`${scheme} ${secret}`).digest();
}

/** A file that cannot be read lets nobody in, since removing it is a way to revoke. `problems` says why. */
export async function readLogins({
  basicAuth,
  bearerTokenFile,
}: WebConfig): Promise<{ logins: Logins; problems: string[] }> {
  const problems: string[] = [];
  const logins: NonNullable<Logins> = { challenges: [], digests: [] };
  const secrets = (key: string, path: string): Promise<string[]> =>
    secretsIn(key, path).catch((error: unknown) => {
      problems.push(messageOf(error));
      return [];
    });

  if (basicAuth) {
    const passwords = await secrets('basicAuth.passwordFile', basicAuth.passwordFile);
    const encoded = passwords.map((password) =>
      Buffer.from(`${basicAuth.user}:${password}`).toString('base64'),
    );
    logins.challenges.push('Basic realm="planeprobe", charset="UTF-8"');
    logins.digests.push(...encoded.map((pair) => digest('basic', pair)));
  }
  if (bearerTokenFile) {
    const tokens = await secrets('bearerTokenFile', bearerTokenFile);
    logins.challenges.push('Bearer realm="planeprobe"');
    logins.digests.push(...tokens.map((token) => digest('bearer', token)));
  }
  return { logins: logins.challenges.length > 0 ? logins : null, problems };
}

export function isAuthorized(logins: NonNullable<Logins>, authorization = ''): boolean {
  const [scheme = '', ...rest] = authorization.split(' ');
  const offered = digest(scheme.toLowerCase(), rest.join(' ').trim());
  return logins.digests.some((known) => timingSafeEqual(known, offered));
}
