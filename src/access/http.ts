import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import type { ConnectionOptions } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { createGunzip, gunzipSync } from 'node:zlib';
import { Agent, Client, ProxyAgent } from 'undici';
import type { Dispatcher } from 'undici';
import { codeOf, messageOf } from '../core/errors.ts';
import { bytes } from '../core/format.ts';
import { hideInData, hideInError, secretsOf } from './echoes.ts';
import { AccessError, explain, withDeadline } from './failure.ts';
import type { HttpReply } from './reply.ts';

export interface HttpRequest {
  headers?: Record<string, string | string[] | undefined>;
  proxy?: string | undefined;
  /** Names a connection that no other request shares. */
  connection?: { id: number; reconnect: boolean } | undefined;
  timeoutMs: number;
  maxBytes?: number | undefined;
  /** Called when a 200 begins, again after a retry. What it returns takes the body piece by piece, and none is kept. */
  sink?: (() => (piece: Buffer) => void) | undefined;
}

const defaultMaxBytes = 16 * 2 ** 20;
const maxErrorLength = 2 ** 16;
/** After a 429, as in kubectl. */
const maxRetries = 10;
/** A retry with less time left would turn a 429 into a timeout. */
const leastAnswerMs = 250;

/** Each request has a deadline of ours, and those of undici would wake the process twice a second. */
const noTimers = { headersTimeout: 0, bodyTimeout: 0 };

function tooLarge(maxBytes: number): AccessError {
  return new AccessError('invalid', `the answer is larger than ${bytes(maxBytes)}`);
}

function notGzip(): AccessError {
  return new AccessError('invalid', 'the answer is not the gzip that it claims to be');
}

/** Piece by piece, so that other calls are served and timed in between. */
async function decompressTo(take: (piece: Buffer) => void, body: Buffer, maxBytes: number): Promise<void> {
  let size = 0;
  try {
    for await (const piece of createGunzip({ chunkSize: 2 ** 16 }).end(body) as AsyncIterable<Buffer>) {
      size += piece.length;
      if (size > maxBytes) break;
      take(piece);
    }
  } catch {
    throw notGzip();
  }
  if (size > maxBytes) throw tooLarge(maxBytes);
}

function withoutSecrets(write: (piece: Buffer) => void, secrets: string[]): (piece: Buffer) => void {
  return (piece) => {
    const clean = !secrets.some((secret) => piece.includes(secret));
    write(clean ? piece : Buffer.from(hideInData(piece.toString('latin1'), secrets), 'latin1'));
  };
}

function decompress(body: Buffer, maxBytes: number): Buffer {
  try {
    return gunzipSync(body, { maxOutputLength: maxBytes, chunkSize: 2 ** 18 });
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(maxBytes);
    throw notGzip();
  }
}

// `dispatch`, because the stream and the abort signal that `request` needs cost more than a small GET does.
async function get(
  dispatcher: Dispatcher,
  url: string,
  request: HttpRequest,
  leftMs = request.timeoutMs,
): Promise<HttpReply> {
  const { origin, pathname, search } = new URL(url);
  const { headers, timeoutMs, maxBytes = defaultMaxBytes } = request;
  const secrets = secretsOf(headers?.authorization);
  // A metrics page shrinks to a tenth, and then arrives in one read instead of dozens.
  const asked = { 'accept-encoding': 'gzip', ...headers };
  const chunks: Buffer[] = [];
  let [status, size, gzipped, retryAfterMs] = [0, 0, false, NaN];
  let sent: Dispatcher.DispatchController | undefined;
  let failure: Error | undefined;
  let take: ((piece: Buffer) => void) | undefined;
  const exchange = new Promise<void>((resolve, reject) => {
    dispatcher.dispatch(
      { method: 'GET', origin, path: pathname + search, headers: asked, ...noTimers },
      {
        // It may get its connection only after the deadline.
        onRequestStart: (controller) => (failure ? controller.abort(failure) : void (sent = controller)),
        onResponseStart(_controller, code, received) {
          [status, gzipped] = [code, received['content-encoding'] === 'gzip'];
          retryAfterMs = Number(received['retry-after']) * 1000;
          if (code === 200 && request.sink) take = withoutSecrets(request.sink(), secrets);
        },
        onResponseData(controller, chunk) {
          size += chunk.length;
          if (size > maxBytes) controller.abort(tooLarge(maxBytes));
          // Packed, it is small, and our own time to read it must not count against the server's deadline.
          else if (take && !gzipped) take(chunk);
          else chunks.push(chunk);
        },
        onResponseEnd: () => resolve(),
        onResponseError: (_controller, error) => reject(error),
      },
    );
  });
  try {
    await withDeadline(Math.max(1, leftMs), () => exchange, timeoutMs);
  } catch (error) {
    failure = error as Error;
    sent?.abort(failure);
    throw error;
  }
  const body = Buffer.concat(chunks);
  if (take && gzipped) {
    await decompressTo(take, body, maxBytes);
    return { status, body: '' };
  }
  const text = String(gzipped ? decompress(body, maxBytes) : body);
  if (status === 200) return { status, body: hideInData(text, secrets) };
  return { status, retryAfterMs, body: hideInError(text.slice(0, maxErrorLength), secrets) };
}

/** A fault of the proxy must not read as a server that is down. */
function proxyFailure(error: unknown, proxy: string): unknown {
  const name = `the proxy ${new URL(proxy).host}`;
  const status = /^Proxy response \((?<status>\d+)\)/.exec(messageOf(error))?.groups?.status;
  if (status?.startsWith('5')) return new AccessError('unreachable', `${name} cannot reach it (${status})`);
  if (status) return new AccessError('failed', `${name} refused the request (${status})`);
  const own = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E\w+UNREACH|UND_ERR_(?:PRX|CONNECT_TIMEOUT|SOCKS5_AUTH))/;
  if (!own.test(String(codeOf(error)))) return error;
  return new AccessError('failed', `${name} cannot be used: ${explain(error).detail}`);
}

function agentFor(tls: ConnectionOptions, proxy: string | undefined, connectMs: number): Dispatcher {
  const secureContext = tls.secureContext ?? (tls.ca ? createSecureContext(tls) : undefined);
  const connect = { ...tls, secureContext, timeout: connectMs };
  // Kept open across rounds: a handshake costs the server more than the request does.
  const keepAliveTimeout = 80_000;
  // A silent proxy must fail before the request does, to be named. With SOCKS, this option would turn TLS on.
  const toProxy = proxy?.startsWith('socks') ? {} : { proxyTls: { timeout: connectMs / 2 } };
  return proxy
    ? new ProxyAgent({ uri: proxy, ...toProxy, requestTls: connect, keepAliveTimeout })
    : new Agent({ connect, keepAliveTimeout });
}

/** One GET over a new connection through a proxy, with no second try. */
export async function getByProxy(
  proxy: string,
  url: string,
  tls: ConnectionOptions,
  request: HttpRequest,
): Promise<HttpReply> {
  const agent = agentFor(tls, proxy, request.timeoutMs);
  try {
    return await get(agent, url, request);
  } catch (error) {
    throw proxyFailure(error, proxy);
  } finally {
    void agent.destroy();
  }
}

/** GET over persistent connections, which are replaced when the TLS material changes. */
export class Http {
  readonly #connectMs: number;
  /** By origin, proxy and connection. */
  readonly #agents = new Map<string, { tls: ConnectionOptions; agent: Dispatcher }>();
  #closed = false;

  constructor(connectMs: number) {
    this.#connectMs = connectMs;
  }

  async get(url: string, tls: ConnectionOptions, request: HttpRequest): Promise<HttpReply> {
    const { proxy, timeoutMs } = request;
    const agent = this.#agent(url, tls, request);
    const end = performance.now() + timeoutMs;
    const attempt = (): Promise<HttpReply> => get(agent, url, request, end - performance.now());
    try {
      let reply = await attempt().catch((error: unknown) => {
        // The server may have closed an idle connection just as it was reused.
        if (codeOf(error) !== 'UND_ERR_SOCKET' && codeOf(error) !== 'ECONNRESET') throw error;
        return attempt();
      });
      for (let retry = 0; retry < maxRetries && reply.status === 429; retry++) {
        if (!(performance.now() + (reply.retryAfterMs ?? NaN) + leastAnswerMs < end)) break;
        await sleep(reply.retryAfterMs);
        // The agent may have been replaced meanwhile.
        reply = await get(this.#agent(url, tls, request), url, request, end - performance.now());
      }
      return reply;
    } catch (error) {
      throw proxy ? proxyFailure(error, proxy) : error;
    }
  }

  close(): void {
    this.#closed = true;
    for (const { agent } of this.#agents.values()) void agent.destroy();
  }

  #agent(url: string, tls: ConnectionOptions, { proxy, connection }: HttpRequest): Dispatcher {
    // A new connection would keep the process from ending.
    if (this.#closed) throw new AccessError('failed', 'planeprobe is stopping');
    const key = [new URL(url).origin, proxy, connection?.id].join(' ');
    const known = this.#agents.get(key);
    if (known && !connection?.reconnect && isDeepStrictEqual(known.tls, tls)) return known.agent;
    const agent = agentFor(tls, proxy, this.#connectMs);
    void known?.agent.close();
    this.#agents.set(key, { tls, agent });
    return agent;
  }
}

/** One GET through a stream that is already connected, such as an SSH forward. */
export async function getThrough(stream: Duplex, url: string, request: HttpRequest): Promise<HttpReply> {
  const client = new Client(new URL(url).origin, {
    connect: (_options, done) => queueMicrotask(() => done(null, stream as never)),
  });
  try {
    return await get(client, url, request);
  } finally {
    void client.destroy();
  }
}
