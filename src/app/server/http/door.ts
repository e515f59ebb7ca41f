import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { WebConfig } from '../../../core/config/schema.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import { checkCertificate, readCertificate, readGate } from './credentials.ts';
import type { Certificate, Gate } from './credentials.ts';

/** Files are read again this often. Watching would miss the symlink swap by which Kubernetes updates a Secret. */
const rereadMs = 2000;

/** The service's own certificate and credentials, kept current. */
export class Door {
  certificate: Certificate | null = null;
  gate: Gate = null;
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
    const { gate, problems } = await readGate(config);
    if (problems.length > 0) throw new InputError(problems.join('\n'));
    this.#config = config;
    this.gate = gate;
    if (certificate) this.#use(certificate);
    this.#later();
  }

  #later(): void {
    clearTimeout(this.#timer);
    if (this.certificate || this.gate) this.#timer = setTimeout(() => void this.#reread(), rereadMs).unref();
  }

  async #reread(): Promise<void> {
    const config = this.#config;
    const { gate, problems } = await readGate(config);
    try {
      const certificate = config.tls && (await readCertificate(config.tls));
      if (certificate && config === this.#config) this.#use(certificate);
    } catch (error) {
      // The two files of a rotation may arrive apart.
      problems.push(`${messageOf(error)}. The old certificate stays in use`);
    }
    if (config !== this.#config) return;
    this.gate = gate;
    const problem = problems.join('; ');
    if (problem && problem !== this.#problem) this.#log.error(problem);
    this.#problem = problem;
    this.#later();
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
