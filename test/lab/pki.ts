import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { program } from './programs/find.ts';

/** Paths of PEM files: a certificate, its key, and the CA that signed it. */
export interface Credentials {
  ca: string;
  cert: string;
  key: string;
}

export interface CertificateRequest {
  commonName: string;
  /** Kubernetes reads this as the group. */
  organization?: string;
  /** Addresses and DNS names. */
  sans?: string[];
  /** Both by default, as for etcd's server and peer certificates. */
  usage?: 'server' | 'client' | 'both';
  notBefore?: Date;
  /** In a year by default. A past date makes an expired certificate. */
  notAfter?: Date;
}

export interface Authority {
  cert: string;
  key: string;
  issue(request: CertificateRequest): Credentials;
}

export const daysFromNow = (days: number): Date => new Date(Date.now() + days * 86_400_000);

const stamp = (date: Date) => `${date.toISOString().replace(/\D/g, '').slice(0, 14)}Z`;
const usages = { server: 'serverAuth', client: 'clientAuth', both: 'serverAuth,clientAuth' };

export function newKey(path: string): string {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(path, privateKey.export({ type: 'sec1', format: 'pem' }), { mode: 0o600 });
  return path;
}

// Of OpenSSL 3.0's commands, only `ca` takes both dates, and it insists on a database.
const config = (extensions: string[]) => `[ca]
default_ca = lab
[lab]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
policy = policy
x509_extensions = extensions
[policy]
organizationName = optional
commonName = supplied
[req]
distinguished_name = policy
[extensions]
${extensions.join('\n')}
`;

function sign(
  parent: string,
  request: CertificateRequest,
  extensions: string[],
  issuer?: { cert: string; key: string },
) {
  const dir = mkdtempSync(join(parent, `${request.commonName.replace(/\W/g, '-')}-`));
  const [cert, key] = [join(dir, 'cert.pem'), newKey(join(dir, 'key.pem'))];
  writeFileSync(join(dir, 'config'), config(extensions));
  writeFileSync(join(dir, 'index'), '');
  writeFileSync(join(dir, 'serial'), `1${randomBytes(8).toString('hex').slice(1)}\n`);

  const notAfter = request.notAfter ?? daysFromNow(365);
  const notBefore =
    request.notBefore ?? new Date(Math.min(Date.now() - 86_400_000, notAfter.getTime() - 365 * 86_400_000));
  const subject = `${request.organization ? `/O=${request.organization}` : ''}/CN=${request.commonName}`;
  const openssl = (...args: string[]) =>
    execFileSync(program('openssl'), [...args, '-config', 'config'], { cwd: dir, stdio: 'pipe' });
  const signer = issuer ? ['-cert', issuer.cert, '-keyfile', issuer.key] : ['-selfsign', '-keyfile', key];
  const dates = ['-startdate', stamp(notBefore), '-enddate', stamp(notAfter)];
  openssl('req', '-new', '-key', key, '-subj', subject, '-out', 'csr');
  openssl('ca', '-batch', '-notext', '-in', 'csr', '-out', cert, ...signer, ...dates);
  return { cert, key };
}

/** A new self-signed CA, kept under `dir`. No two are related, whatever their names. */
export function createAuthority(dir: string, commonName: string, notAfter = daysFromNow(3650)): Authority {
  mkdirSync(dir, { recursive: true });
  const own = sign(dir, { commonName, notAfter }, [
    'basicConstraints = critical,CA:TRUE',
    'keyUsage = critical,digitalSignature,keyCertSign',
  ]);
  return {
    ...own,
    issue(request) {
      const sans = (request.sans ?? []).map((name) => `${isIP(name) ? 'IP' : 'DNS'}:${name}`);
      const extensions = [
        'basicConstraints = critical,CA:FALSE',
        'keyUsage = critical,digitalSignature',
        `extendedKeyUsage = ${usages[request.usage ?? 'both']}`,
        ...(sans.length > 0 ? [`subjectAltName = ${sans.join(',')}`] : []),
      ];
      return { ca: own.cert, ...sign(dir, request, extensions, own) };
    },
  };
}
