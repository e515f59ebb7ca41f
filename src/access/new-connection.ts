import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect as connectTcp, isIP } from 'node:net';
import type { Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { ConnectionOptions } from 'node:tls';
import type { Connection, Phase } from '../core/connection.ts';
import { hostOf, portOf } from '../core/urls.ts';
import { explain, withDeadline } from './failure.ts';
import { stopwatch, turnsOf } from './stopwatch.ts';

/** Notes how far a connection has come. */
export interface Progress {
  /** Ends the phase under way, and begins the next. */
  begin: (phase: Phase) => void;
  sawCertificate: (fingerprint: string | undefined) => void;
  resolved: (addresses: string[]) => void;
}

function isOneTrip(phase: Phase): boolean {
  return phase === 'connect' || phase === 'tls';
}

/** Times the phases of `work`. A failure is part of the result. */
export async function timePhases(
  timeoutMs: number,
  work: (progress: Progress) => Promise<unknown>,
): Promise<Connection> {
  const ms: Connection['ms'] = { dns: null, proxy: null, connect: null, tls: null, firstByte: null };
  const seen: Connection = { ms, addresses: [], certificate: null, failure: null };
  let current: { phase: Phase; elapsed: () => number } | undefined;
  let isOver = false;
  const endPhase = (): void => {
    if (current) ms[current.phase] = current.elapsed();
  };
  try {
    await withDeadline(timeoutMs, () =>
      work({
        begin(phase) {
          // `work` may go on after the deadline.
          if (isOver) return;
          endPhase();
          current = { phase, elapsed: stopwatch(isOneTrip(phase) ? turnsOf.socket : turnsOf.library) };
        },
        sawCertificate: (fingerprint) => void (seen.certificate = fingerprint?.slice(0, 23) ?? null),
        resolved: (addresses) => void (seen.addresses = addresses),
      }),
    );
    endPhase();
    return seen;
  } catch (error) {
    isOver = true;
    // This stops its timer.
    current?.elapsed();
    return { ...seen, failure: { ...explain(error), phase: current?.phase ?? 'connect' } };
  }
}

/** A look-up cannot be cancelled and holds a thread, so there is only one at a time for a name. */
const lookups = new Map<string, Promise<LookupAddress[]>>();

function resolve(host: string): Promise<LookupAddress[]> {
  const running = lookups.get(host) ?? lookup(host, { all: true }).finally(() => lookups.delete(host));
  lookups.set(host, running);
  return running;
}

/** Opens a connection of its own, has one exchange over it, and hangs up. */
export async function newConnection(
  url: string,
  tls: ConnectionOptions,
  timeoutMs: number,
  exchange: (socket: Socket) => Promise<unknown>,
): Promise<Connection> {
  const host = hostOf(url);
  const ended = new AbortController();
  const opened = async (socket: Socket, event: string): Promise<Socket> => {
    ended.signal.addEventListener('abort', () => socket.destroy());
    await once(
      socket.on('error', () => undefined),
      event,
    );
    return socket;
  };
  return timePhases(timeoutMs, async ({ begin, sawCertificate, resolved }) => {
    if (!isIP(host)) begin('dns');
    const found = isIP(host) ? [] : await resolve(host);
    resolved(found.map(({ address }) => address));
    ended.signal.throwIfAborted();
    begin('connect');
    // As kubectl does, it goes on to the name's next address if one does not answer.
    const target = { host, port: portOf(url), noDelay: true, autoSelectFamily: true };
    let socket = await opened(
      connectTcp({ ...target, lookup: (_name, _options, done) => done(null, found) }),
      'connect',
    );
    if (url.startsWith('https:')) {
      begin('tls');
      const servername = tls.servername ?? (isIP(host) ? undefined : host);
      const secure = connectTls({ ...tls, socket, host, servername });
      socket = await opened(secure, 'secureConnect');
      sawCertificate(secure.getPeerX509Certificate()?.fingerprint256);
    }
    begin('firstByte');
    await exchange(socket);
  }).finally(() => ended.abort());
}
