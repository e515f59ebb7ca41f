import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import type { Client, ClientCallback, ClientChannel } from 'ssh2';
import { AccessError, explain, withDeadline } from '../failure.ts';

/** Failed logins in quick succession get an address banned. */
const loginPauseMs = 60_000;
/** A host that nobody asks any more, such as a node that recovered. */
const idleMs = 20 * 60_000;

/** One lasting connection to one host, made again when it breaks. */
export class SshSession {
  readonly #login: () => Promise<Client>;
  readonly #timeoutMs: number;
  // sshd allows ten sessions per connection by default.
  readonly #limit = pLimit(9);
  readonly #idle = setTimeout(() => this.#drop(), idleMs).unref();
  #client: Promise<Client> | undefined;
  #closed = false;

  constructor(login: () => Promise<Client>, timeoutMs: number) {
    this.#login = login;
    this.#timeoutMs = timeoutMs;
  }

  async exec<T>(command: string, extraMs: number, use: (channel: ClientChannel) => Promise<T>): Promise<T> {
    const connecting = this.#connect();
    await connecting;
    return this.#limit(async () => {
      const channel = await this.#open(connecting, (client, done) => client.exec(command, done)).catch(
        (error: unknown) => {
          // A connection that cannot even open a session is gone, whatever TCP believes.
          if (explain(error).reason === 'timeout' && this.#client === connecting) this.#drop();
          throw error;
        },
      );
      try {
        return await withDeadline(this.#timeoutMs + extraMs, () => use(channel));
      } finally {
        channel.close();
      }
    });
  }

  /** A time-out here may be the far host's fault, so it leaves the connection to the others that use it. */
  forward(host: string, port: number): Promise<Duplex> {
    return this.#open(this.#connect(), (client, done) => client.forwardOut('127.0.0.1', 0, host, port, done));
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#idle);
    this.#drop();
  }

  #connect(): Promise<Client> {
    if (this.#closed) return Promise.reject(new AccessError('failed', 'planeprobe is stopping'));
    this.#idle.refresh();
    if (this.#client) return this.#client;
    const connecting = this.#login();
    const forget = (): void => {
      if (this.#client === connecting) this.#client = undefined;
    };
    connecting.then(
      (client) => client.on('close', forget),
      (error: unknown) =>
        explain(error).reason === 'login' ? setTimeout(forget, loginPauseMs).unref() : forget(),
    );
    return (this.#client = connecting);
  }

  async #open(
    connecting: Promise<Client>,
    request: (client: Client, done: ClientCallback) => void,
  ): Promise<ClientChannel> {
    const client = await connecting;
    const opened = new Promise<ClientChannel>((resolve, reject) => {
      request(client, (error, channel) => (error ? reject(error) : resolve(channel.on('error', reject))));
    });
    try {
      return await withDeadline(this.#timeoutMs, () => opened);
    } catch (error) {
      opened.then(
        (late) => late.close(),
        () => undefined,
      );
      throw error;
    }
  }

  #drop(): void {
    this.#client?.then(
      (client) => client.destroy(),
      () => undefined,
    );
    this.#client = undefined;
  }
}
