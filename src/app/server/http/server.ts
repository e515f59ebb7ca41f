import { Server as TlsServer } from 'node:https';
import type { Socket } from 'node:net';
import Fastify from 'fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { contentSecurityPolicy, errorPage } from '../../../outputs/report/html/pages.ts';
import { isAuthorized } from './credentials.ts';
import { Refusal } from './refusal.ts';
import type { WebSecurity } from './security.ts';

/** Past this, the oldest connection makes way, so that idle clients can neither use up our files nor lock others out. */
const mostConnections = 256;
const slowClientMs = 10_000;

const safeHeaders = {
  'content-security-policy': contentSecurityPolicy,
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** A kubelet or a load balancer has no password, and these two say nothing about a cluster. */
const unguarded = ['/healthz', '/readyz'];

function unused(): never {
  throw new Error('No route has a schema');
}

/** A server with its limits, headers and authentication, and no routes yet. */
export function createServer(security: WebSecurity, listenHost: string, log: Logger): FastifyInstance {
  const limits = { headersTimeout: slowClientMs, connectionsCheckingInterval: 2000 };
  const app = Fastify({
    ...(security.certificate
      ? { https: { ...security.certificate, ...limits, handshakeTimeout: slowClientMs } }
      : { http: limits }),
    requestTimeout: slowClientMs,
    connectionTimeout: 3 * slowClientMs,
    forceCloseConnections: true,
    // Without these, Fastify loads two schema compilers that we have no use for.
    schemaController: { compilersFactory: { buildValidator: unused, buildSerializer: unused } },
    frameworkErrors: (_error, request, reply) =>
      refuse(request, reply, new Refusal(400, 'That is not a valid URL.')),
  }) as unknown as FastifyInstance;

  const { server } = app;
  if (server instanceof TlsServer)
    security.onCertificate = (certificate) => server.setSecureContext(certificate);
  limitConnections(app);

  app.addHook('onRequest', (request, reply, done) => {
    void reply.headers(safeHeaders);
    const { logins } = security;
    const guarded = !unguarded.includes(request.routeOptions.url ?? '');
    // Only HTTP/1.0 may leave Host out, and no browser does.
    if (guarded && !security.answersTo(request.headers.host ?? 'localhost', listenHost)) {
      const message =
        'planeprobe does not answer to this host name. Add it to web.allowedHosts or --allowed-hosts.';
      refuse(request, reply, new Refusal(421, message));
    } else if (guarded && logins && !isAuthorized(logins, request.headers.authorization)) {
      refuse(request, reply.header('www-authenticate', logins.challenges), new Refusal(401, 'Log in first.'));
    } else if (request.method !== 'GET' && request.method !== 'HEAD') {
      const refusal = new Refusal(405, 'planeprobe only answers GET: nothing can be changed through it.');
      refuse(request, reply.headers({ allow: 'GET, HEAD', connection: 'close' }), refusal);
    } else {
      done();
    }
  });
  app.setNotFoundHandler((request, reply) => {
    refuse(
      request,
      reply,
      new Refusal(404, 'There is no such page. Try /report, /report.json, /plan or /metrics.'),
    );
  });
  app.setErrorHandler((error, request, reply) => {
    const expected = error instanceof Refusal;
    if (!expected) log.error({ err: error, route: request.routeOptions.url }, 'A request failed');
    refuse(
      request,
      reply,
      expected ? error : new Refusal(500, "That failed. The cause is in planeprobe's log."),
    );
  });
  return app;
}

function refuse(request: FastifyRequest, reply: FastifyReply, { statusCode, message }: Refusal): void {
  void reply
    .code(statusCode)
    .headers({ ...safeHeaders, ...([429, 503].includes(statusCode) && { 'retry-after': 2 }) });
  if (request.routeOptions.url?.endsWith('.json'))
    void reply.type('application/json').send({ error: message });
  else if (request.headers.accept?.includes('text/html'))
    void reply.type('text/html; charset=utf-8').send(errorPage(statusCode, message));
  else void reply.type('text/plain; charset=utf-8').send(`${message}\n`);
}

function limitConnections(app: FastifyInstance): void {
  const sockets = new Set<Socket>();
  app.server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
    const [oldest] = sockets;
    if (!oldest || sockets.size <= mostConnections) return;
    sockets.delete(oldest);
    oldest.destroy();
  });
  // Node does not count a connection as its own until the TLS handshake is done.
  app.addHook('preClose', (done) => {
    for (const socket of sockets) socket.destroy();
    done();
  });
}
