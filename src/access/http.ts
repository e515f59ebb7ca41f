import type { Duplex } from 'node:stream';
import { createSecureContext } from 'node:tls';
import type { ConnectionOptions } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { Agent, Client } from 'undici';
import type { Dispatcher } from 'undici';
import { codeOf } from '../core/errors.ts';
import { bytes } from '../core/format.ts';
import { AccessError, withDeadline } from './failure.ts';

export interface HttpReply {
  status: number;
  body: string;
}

export interface HttpRequest {
  headers?: Record<string, string>;
  timeoutMs: number;
  maxBytes?: number | undefined;
}

const defaultMaxBytes = 16 * 2 ** 20;

/** A metrics page shrinks to a tenth, and then arrives in one read instead of dozens. */
const packed = { 'accept-encoding': 'gzip' };

function tooLarge(maxBytes: number): AccessError {
  return new AccessError('invalid', `the answer is larger than ${bytes(maxBytes)}`);
}

function unpacked(body: Buffer, maxBytes: number): Buffer {
  try {
    return gunzipSync(body, { maxOutputLength: maxBytes, chunkSize: 2 ** 18 });
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(maxBytes);
    throw new AccessError('invalid', 'the answer is not the gzip that it claims to be');
  }
}

// `dispatch`, because the stream and the abort signal that `request` needs cost more than a small GET does.
async function get(dispatcher: Dispatcher, url: string, request: HttpRequest): Promise<HttpReply> {
  const { origin, pathname, search } = new URL(url);
  const { headers, timeoutMs, maxBytes = defaultMaxBytes } = request;
  const chunks: Buffer[] = [];
  let [status, size, gzipped] = [0, 0, false];
  let sent: Dispatcher.DispatchController | undefined;
  let failure: Error | undefined;
  const exchange = new Promise<void>((resolve, reject) => {
    dispatcher.dispatch(
      { method: 'GET', origin, path: pathname + search, headers: { ...headers, ...packed } },
      {
        // It may get its connection only after the deadline.
        onRequestStart: (controller) => (failure ? controller.abort(failure) : void (sent = controller)),
        onResponseStart(_controller, code, received) {
          [status, gzipped] = [code, received['content-encoding'] === 'gzip'];
        },
        onResponseData(controller, chunk) {
          size += chunk.length;
          if (size <= maxBytes) chunks.push(chunk);
          else controller.abort(tooLarge(maxBytes));
        },
        onResponseEnd: () => resolve(),
        onResponseError: (_controller, error) => reject(error),
      },
    );
  });
  try {
    await withDeadline(timeoutMs, () => exchange);
  } catch (error) {
    failure = error as Error;
    sent?.abort(failure);
    throw error;
  }
  const body = Buffer.concat(chunks);
  return { status, body: String(gzipped ? unpacked(body, maxBytes) : body) };
}

/** GET over lasting connections, which are replaced when the TLS material changes. */
export class Http {
  readonly #connectMs: number;
  #current: { tls: ConnectionOptions; agent: Agent } | undefined;

  constructor(connectMs: number) {
    this.#connectMs = connectMs;
  }

  async get(url: string, tls: ConnectionOptions, request: HttpRequest): Promise<HttpReply> {
    if (!this.#current || !isDeepStrictEqual(this.#current.tls, tls)) {
      void this.#current?.agent.close();
      const secureContext = tls.secureContext ?? (tls.ca ? createSecureContext(tls) : undefined);
      const connect = { ...tls, secureContext, timeout: this.#connectMs };
      // Kept open across rounds: a handshake costs the server more than the request does.
      const agent = new Agent({ connect, keepAliveTimeout: 80_000 });
      this.#current = { tls, agent };
    }
    const { agent } = this.#current;
    const began = performance.now();
    try {
      return await get(agent, url, request);
    } catch (error) {
      // The server may have closed an idle connection just as it was reused.
      if (codeOf(error) !== 'UND_ERR_SOCKET' && codeOf(error) !== 'ECONNRESET') throw error;
      const timeoutMs = Math.max(1, request.timeoutMs - (performance.now() - began));
      return get(agent, url, { ...request, timeoutMs });
    }
  }

  close(): void {
    void this.#current?.agent.destroy();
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

export function pageOf({ status, body }: HttpReply): string {
  if (status === 200) return body;
  const reason = status === 401 ? 'login' : status === 403 ? 'denied' : status === 404 ? 'absent' : 'failed';
  throw new AccessError(reason, `the server answered with HTTP status ${status}`);
}
