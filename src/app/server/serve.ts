import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { codeOf, InputError, messageOf } from '../../core/errors.ts';
import type { Config } from '../config/schema.ts';
import { healthRoutes } from './http/health-routes.ts';
import { jsonRoutes } from './http/json-routes.ts';
import { pageRoutes } from './http/page-routes.ts';
import { queuedRoutes } from './http/queue.ts';
import { WebSecurity } from './http/security.ts';
import { createServer } from './http/server.ts';
import { createLog } from './log.ts';
import { Service } from './service.ts';

type Load = (log: Logger) => Promise<Config>;

const stopMs = 5000;

/** Runs until SIGTERM or SIGINT. `load` reads the config, at the start and at each SIGHUP. */
export async function serve(load: Load): Promise<void> {
  const log = createLog();
  const stopped = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const starting = start(load, log);
  // One reload at a time, and none before the start or after the stop.
  let work: Promise<unknown> = starting;
  let stopping = false;
  process.on('SIGHUP', () => {
    if (!stopping) work = work.then(async () => reload(await starting, load, log));
  });

  const { app, service } = await starting;
  // A socket error that a library does not catch must not stop the monitoring of every cluster.
  process.on('uncaughtException', (error) => log.error({ err: error }, 'An error escaped'));
  const [signal] = (await stopped) as [string];
  stopping = true;
  log.info(`Stopping on ${signal}`);
  const done = work.then(() => Promise.all([app.close(), service.stop()]));
  await Promise.race([done, sleep(stopMs, null, { ref: false })]);
}

interface Running {
  first: Config;
  app: FastifyInstance;
  security: WebSecurity;
  service: Service;
}

/** Off loopback, going without a login must be a choice. */
async function requireLogin({ listen: { host, port }, web }: Config, log: Logger): Promise<void> {
  if (web.basicAuth ?? web.bearerTokenFile) return;
  const addresses = await lookup(host, { all: true }).catch((error: unknown) => {
    throw new InputError(
      `Cannot listen on ${host}:${port}: ${messageOf(error)}. Choose another address with --listen.`,
    );
  });
  if (addresses.every(({ address }) => /^(?:127\.|::1$)/.test(address))) return;
  const risk = `anyone who can reach ${host} port ${port} can read reports, bundles and history`;
  if (!web.allowAnonymous) {
    throw new InputError(
      `With no login, ${risk}. Set web.basicAuth or web.bearerTokenFile, or accept that with web.allowAnonymous: true or --allow-anonymous.`,
    );
  }
  log.warn(`There is no login: ${risk}`);
}

/** Throws what would stop `serve` from starting with these settings. */
export async function checkWebSettings(config: Config): Promise<void> {
  const log = createLog().child({}, { level: 'silent' });
  await requireLogin(config, log);
  await new WebSecurity(log).configure(config.web);
}

async function listen(app: FastifyInstance, { host, port }: Config['listen']): Promise<void> {
  await app.listen({ host, port }).catch(async (error: unknown) => {
    // `::` is every address, IPv4 too, but a kernel without IPv6 refuses it.
    if (host !== '::' || codeOf(error) !== 'EAFNOSUPPORT') throw error;
    await app.listen({ host: '0.0.0.0', port });
  });
}

async function start(load: Load, log: Logger): Promise<Running> {
  const first = await load(log);
  await requireLogin(first, log);
  const security = new WebSecurity(log);
  await security.configure(first.web);
  const app = createServer(security, first.listen.host, log);
  const service = new Service(first, log);
  const { page, json } = queuedRoutes(app);
  healthRoutes(app, service);
  pageRoutes(app, page, service);
  jsonRoutes(json, service);

  const { host, port } = first.listen;
  await listen(app, first.listen).catch(async (error: unknown) => {
    await service.stop();
    const cause = codeOf(error) === 'EADDRINUSE' ? 'the port is in use' : messageOf(error);
    throw new InputError(`Cannot listen on ${host}:${port}: ${cause}. Choose another address with --listen.`);
  });
  const url = app.listeningOrigin;
  log.info({ url, dataDir: first.dataDir }, `Serving ${url}/report`);
  service.start();
  return { first, app, security, service };
}

async function reload({ first, security, service }: Running, load: Load, log: Logger): Promise<void> {
  try {
    const config = await load(log);
    if (!isDeepStrictEqual(config.listen, first.listen) || !config.web.tls !== !first.web.tls) {
      throw new InputError('a change of listen, or turning web.tls on or off, needs a restart');
    }
    await requireLogin(config, log);
    await security.configure(config.web);
    await service.reconfigure(config);
    service.reloadFailed = false;
    log.info('The config is reloaded');
  } catch (error) {
    service.reloadFailed = true;
    log.error(`The old config stays in use: ${messageOf(error)}`);
  }
}
