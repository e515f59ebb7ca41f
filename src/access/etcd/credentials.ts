import { X509Certificate } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { EtcdConfig } from '../../core/config/schema.ts';
import { readText } from '../../core/decode.ts';
import { iso } from '../../core/format.ts';
import { AccessError } from '../failure.ts';

interface Pems {
  ca: Buffer | undefined;
  cert: Buffer | undefined;
  key: Buffer | undefined;
}

export interface EtcdTls extends Pems {
  secureContext: SecureContext;
}

/** Parsing the files blocks the thread for milliseconds, and a member that hangs costs new connections every round. */
const parsed = new WeakMap<EtcdConfig, { pems: Pems; tls: EtcdTls; expiresAt: number }>();

function read(path: string | undefined): Buffer | undefined {
  return path === undefined ? undefined : Buffer.from(readText(path));
}

/** Read anew for every connection, so that rotated files are picked up. */
export function readEtcdTls(config: EtcdConfig): EtcdTls {
  const pems = { ca: read(config.cacert), cert: read(config.cert), key: read(config.key) };
  let known = parsed.get(config);
  if (!known || !isDeepStrictEqual(known.pems, pems)) {
    const expiresAt = pems.cert ? Date.parse(new X509Certificate(pems.cert).validTo) : Infinity;
    known = { pems, tls: { ...pems, secureContext: createSecureContext(pems) }, expiresAt };
    parsed.set(config, known);
  }
  // etcd would only say "bad certificate".
  if (known.expiresAt < Date.now()) {
    throw new AccessError(
      'tls',
      `planeprobe's client certificate expired at ${iso(known.expiresAt)}: renew it`,
    );
  }
  return known.tls;
}

export function readEtcdPassword(config: EtcdConfig): string {
  return config.password ?? String(read(config.passwordFile) ?? '').replace(/\r?\n$/, '');
}
