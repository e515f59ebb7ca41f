import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import type { Client, ClientCallback, ClientChannel } from 'ssh2';
import { messageOf } from '../../core/errors.ts';
import { AccessError, explain, withDeadline } from '../failure.ts';
import { onceConnected } from './stalled.ts';

/** Failed logins in quick succession get an address banned, and so do connections that end before the login. */
const loginPauseMs = 60_000;
/** A host that nobody asks any more, such as a node that recovered. */
const idleMs = 20 * 60_000;
/** On one host at a time. sshd allows ten sessions per connection by default. */
const maxCommands = 9;

/**
 * One lasting connection to one host, made again when it breaks. Commands past sshd's MaxSessions go to a further
 * connection, since a wait for a ping to end would spoil their timing.
 */
export class SshSession {
  readonly #login: () => Promise<Client>;
  readonly #timeoutMs: number;
  readonly #limit = pLimit(maxCommands);
  readonly #idle = setTimeout(() => this.#drop(), idleMs).unref();
  #client: Promise<Client> | undefined;
  #closed = false;
  #running = 0;
  #maxSessions = maxCommands;
  #overflow: SshSession | undefined;

  constructor(login: () => Promise<Client>, timeoutMs: number) {
    this.#login = login;
    this.#timeoutMs = timeoutMs;
  }

  async exec<T>(command: string, extraMs: number, use: (channel: ClientChannel) => Promise<T>): Promise<T> {
    await this.#connect();
    return this.#limit(() =>
      this.#withChannel(command, maxCommands, (channel) =>
        onceConnected(this.#timeoutMs + extraMs, () => use(channel)),
      ),
    );
  }

  /** A time-out here may be the far host's fault, so it leaves the connection to the others that use it. */
  forward(host: string, port: number): Promise<Duplex> {
    return this.#open(this.#connect(), (client, done) => client.forwardOut('127.0.0.1', 0, host, port, done));
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#idle);
    this.#drop();
    this.#overflow?.close();
  }

  async #withChannel<T>(
    command: string,
    connections: number,
    use: (channel: ClientChannel) => Promise<T>,
  ): Promise<T> {
    if (this.#running < this.#maxSessions) {
      const others = this.#running++;
      try {
        const channel = await this.#start(command);
        if (channel) return await use(channel).finally(() => channel.close());
        this.#maxSessions = Math.min(this.#maxSessions, Math.max(1, others));
      } finally {
        this.#running--;
      }
    }
    if (connections === 1 || this.#closed) {
      throw new AccessError(
        'failed',
        'sshd opens no session: its MaxSessions is 0, or earlier commands hang',
      );
    }
    this.#overflow ??= new SshSession(this.#login, this.#timeoutMs);
    return this.#overflow.#withChannel(command, connections - 1, use);
  }

  /** Null if sshd refuses one more session. */
  async #start(command: string): Promise<ClientChannel | null> {
    const connecting = this.#connect();
    try {
      return await this.#open(connecting, (client, done) => client.exec(command, done));
    } catch (error) {
      if (messageOf(error).includes('Channel open failure')) return null;
      // A connection that cannot even open a session is gone, whatever TCP believes.
      if (explain(error).reason === 'timeout' && this.#client === connecting) this.#drop();
      throw error;
    }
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
        ['login', 'host-key'].includes(explain(error).reason)
          ? setTimeout(forget, loginPauseMs).unref()
          : forget(),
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
