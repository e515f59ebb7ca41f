import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { ConnectionOptions, SecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { Connection } from '../../core/connection.ts';
import { handshake } from '../handshake.ts';
import { getByProxy, getThrough } from '../http.ts';
import { pageOf } from '../reply.ts';
import type { HttpRequest } from '../http.ts';
import type { HttpReply } from '../reply.ts';
import { newConnection, timePhases } from '../new-connection.ts';

type Connect = (url: string, tls: ConnectionOptions, request: HttpRequest) => Promise<Connection>;

/** A refused login has come the whole way. A 5xx is how an HTTP balancer says that it has no backend. */
function expectAnswer(reply: HttpReply): void {
  if (reply.status >= 500) pageOf(reply);
}

/** undici opens the tunnel, and shows the end of TLS only by checking the certificate. */
async function byProxy(
  proxy: string,
  url: string,
  tls: ConnectionOptions,
  request: HttpRequest,
): Promise<Connection> {
  const connection = await timePhases(request.timeoutMs, async ({ begin, sawCertificate }) => {
    begin('proxy');
    const checkServerIdentity: ConnectionOptions['checkServerIdentity'] = (name, certificate) => {
      begin('firstByte');
      sawCertificate(certificate.fingerprint256);
      return tls.checkServerIdentity?.(name, certificate);
    };
    expectAnswer(await getByProxy(proxy, url, { ...tls, checkServerIdentity }, request));
  });
  const { failure } = connection;
  const proxysOwn = failure?.reason === 'failed' && failure.detail.startsWith('the proxy');
  if (failure?.phase !== 'proxy' || proxysOwn) return connection;
  return { ...connection, failure: { ...failure, phase: failure.reason === 'tls' ? 'tls' : 'connect' } };
}

/** Makes timed GETs over new connections. It parses the certificates once, which costs more than a handshake. */
export function connector(): Connect {
  let parsed: { material: ConnectionOptions; secureContext: SecureContext } | undefined;
  return (url, given, request) => {
    const material = { ca: given.ca, cert: given.cert, key: given.key };
    if (!parsed || !isDeepStrictEqual(parsed.material, material))
      parsed = { material, secureContext: createSecureContext(material) };
    const tls = { ...given, secureContext: parsed.secureContext };
    if (request.proxy) return byProxy(request.proxy, url, tls, request);
    return newConnection(url, tls, request.timeoutMs, async (socket) =>
      expectAnswer(await getThrough(socket, url, request)),
    );
  };
}

export async function servedCertificate(
  url: string,
  tls: ConnectionOptions,
  request: HttpRequest,
): Promise<X509Certificate | undefined> {
  const { proxy, timeoutMs } = request;
  // Unverified, since an expired one is just what is looked for. No credential is sent.
  if (!proxy) return handshake(url, { servername: tls.servername, rejectUnauthorized: false }, timeoutMs);
  let served: X509Certificate | undefined;
  const checkServerIdentity: ConnectionOptions['checkServerIdentity'] = (name, certificate) => {
    served = new X509Certificate(certificate.raw);
    return tls.checkServerIdentity?.(name, certificate);
  };
  await getByProxy(proxy, url, { ...tls, checkServerIdentity }, request);
  return served;
}
