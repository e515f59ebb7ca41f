import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { EtcdConfig } from '../../config/schema.ts';
import { iso } from '../../text/format.ts';
import { AccessError } from '../failure.ts';

export interface EtcdTls {
  ca: Buffer | undefined;
  cert: Buffer | undefined;
  key: Buffer | undefined;
}

function read(path: string | undefined): Buffer | undefined {
  return path === undefined ? undefined : readFileSync(path);
}

/** Parsing a certificate takes longer than the request that presents it. */
const parsed = new WeakMap<EtcdConfig, { cert: Buffer; expiresAt: number }>();

function expiryOf(config: EtcdConfig, cert: Buffer): number {
  const known = parsed.get(config);
  if (known?.cert.equals(cert)) return known.expiresAt;
  const expiresAt = Date.parse(new X509Certificate(cert).validTo);
  parsed.set(config, { cert, expiresAt });
  return expiresAt;
}

/** Read anew for every connection, so that rotated files are picked up. */
export function readEtcdTls(config: EtcdConfig): EtcdTls {
  const cert = read(config.cert);
  const expiresAt = cert ? expiryOf(config, cert) : Infinity;
  // etcd would only say "bad certificate".
  if (expiresAt < Date.now()) {
    throw new AccessError('tls', `planeprobe's client certificate expired at ${iso(expiresAt)}: renew it`);
  }
  return { ca: read(config.cacert), cert, key: read(config.key) };
}

export function readEtcdPassword(config: EtcdConfig): string {
  return config.password ?? String(read(config.passwordFile) ?? '').replace(/\r?\n$/, '');
}
