import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { hostNameOf } from '../../../core/config/values.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import type { WebConfig } from '../../config/schema.ts';
import { checkCertificate, readCertificate, readLogins } from './credentials.ts';
import type { Certificate, Logins } from './credentials.ts';

/** Files are read again this often. Watching would miss the symlink swap by which Kubernetes updates a Secret. */
const rereadMs = 2000;

/** The service's own certificate and credentials, kept current. */
export class WebSecurity {
  certificate: Certificate | null = null;
  logins: Logins = null;
  onCertificate: (certificate: Certificate) => void = () => undefined;
  readonly #log: Logger;
  #config: WebConfig = {};
  #problem = '';
  #timer: NodeJS.Timeout | undefined;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Throws, and changes nothing, unless every file is good. */
  async configure(config: WebConfig): Promise<void> {
    const certificate = config.tls && checkCertificate(await readCertificate(config.tls));
    const { logins, problems } = await readLogins(config);
    if (problems.length > 0) throw new InputError(problems.join('\n'));
    this.#config = config;
    this.logins = logins;
    if (certificate) this.#use(certificate);
    this.#scheduleReread();
  }

  /**
   * A web page can point its own name at this service (DNS rebinding), but cannot do that with an IP address or
   * localhost. With a login it gets nothing, so then names are checked only if some are listed.
   */
  answersTo(host: string, listenHost: string): boolean {
    const { allowedHosts } = this.#config;
    if (this.logins && !allowedHosts) return true;
    const name = hostNameOf(host);
    const known = ['localhost', hostNameOf(listenHost) || 'localhost', ...(allowedHosts ?? [])];
    return known.includes(name) || name.endsWith('.localhost') || name.startsWith('[') || isIP(name) !== 0;
  }

  #scheduleReread(): void {
    clearTimeout(this.#timer);
    if (this.certificate || this.logins)
      this.#timer = setTimeout(() => void this.#reread(), rereadMs).unref();
  }

  async #reread(): Promise<void> {
    const config = this.#config;
    const { logins, problems } = await readLogins(config);
    try {
      const certificate = config.tls && (await readCertificate(config.tls));
      if (certificate && config === this.#config) this.#use(certificate);
    } catch (error) {
      // The two files of a rotation may arrive apart.
      problems.push(`${messageOf(error)}. The old certificate stays in use`);
    }
    if (config !== this.#config) return;
    this.logins = logins;
    const problem = problems.join('; ');
    if (problem && problem !== this.#problem) this.#log.error(problem);
    this.#problem = problem;
    this.#scheduleReread();
  }

  #use(certificate: Certificate): void {
    if (isDeepStrictEqual(certificate, this.certificate)) return;
    const first = this.certificate === null;
    this.certificate = checkCertificate(certificate);
    if (first) return;
    this.onCertificate(certificate);
    this.#log.info('A new server certificate is in use');
  }
}
