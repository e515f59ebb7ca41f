import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions, type PeerCertificate } from 'node:tls';
import type { KubernetesConfig } from '../../core/config/schema.ts';
import { arrivedAnonymous } from '../../core/observation.ts';
import { hostOf } from '../../core/urls.ts';
import { isTooDeep, maxJsonDepth } from '../../core/json.ts';
import type { KubeAccess, KubeRequest } from '../access.ts';
import { AccessError, explain, withDeadline } from '../failure.ts';
import { Http, type HttpRequest } from '../http.ts';
import { pageOf, type HttpReply } from '../reply.ts';
import { connector, servedCertificate } from './connect.ts';
import { Kubeconfig } from './kubeconfig.ts';
import { proxyFor } from './proxy.ts';

const quickMs = 250;
/** Just past the deadline of an exec plugin. */
const loginMs = 11_000;

interface Kube extends KubeAccess {
  /** Waits for a slow login plugin. If it fails, each request says why. */
  login: () => Promise<unknown>;
  close: () => void;
}

export function openKube(config: KubernetesConfig, defaultMs: number): Kube {
  const kubeconfig = new Kubeconfig(config);
  const http = new Http(defaultMs);
  const connect = connector();
  let others: string[] = [];
  let chosen: { server: Promise<string>; at: number } | undefined;

  const identityChecks = new Map<string, ConnectionOptions['checkServerIdentity']>();

  /** A master's certificate may name the master or the balancer. One function for each host keeps its connections. */
  function identityCheck(host: string): ConnectionOptions['checkServerIdentity'] {
    const check =
      identityChecks.get(host) ??
      ((name: string, certificate: PeerCertificate) =>
        checkServerIdentity(name, certificate) &&
        checkServerIdentity(hostOf(kubeconfig.server), certificate) &&
        checkServerIdentity(host, certificate));
    identityChecks.set(host, check);
    return check;
  }

  /** OpenShift chooses its certificate by the name that a client sends, so a single server gets kubectl's too. */
  function tlsName(host: string, proxy: string | undefined): string | undefined {
    if (!isIP(host)) return undefined;
    const usual = hostOf(kubeconfig.server);
    if (!isIP(usual)) return usual;
    // Through SOCKS, undici would send an IP address as the TLS name, which newer Node.js refuses.
    return proxy?.startsWith('socks') ? 'kubernetes.default.svc' : undefined;
  }

  /** A private address may belong to any machine, so without verification only those that the user named will do. */
  function mayGetCredentials(server: string): boolean {
    return (
      kubeconfig.verifiesServer ||
      server === kubeconfig.server ||
      Boolean(config.apiServers?.includes(server))
    );
  }

  /** A slow login says nothing about the API server, so it is never a timeout. */
  function credentials(timeoutMs = defaultMs): ReturnType<Kubeconfig['credentials']> {
    return withDeadline(timeoutMs, () => kubeconfig.credentials()).catch((error: unknown) => {
      if (explain(error).reason !== 'timeout') throw error;
      throw new AccessError(
        'login',
        "the kubeconfig's login plugin has not answered yet: try it with kubectl",
      );
    });
  }

  async function prepare(server: string, request: KubeRequest): Promise<[ConnectionOptions, HttpRequest]> {
    const { accept = 'application/json', timeoutMs = defaultMs, maxBytes, sink, connection } = request;
    const { tls, headers } = await credentials(timeoutMs);
    if (!mayGetCredentials(server)) {
      throw new AccessError(
        'absent',
        'the kubeconfig does not verify servers, so only its own address is asked: list kubernetes.apiServers',
      );
    }
    const proxy = proxyFor(server, kubeconfig.proxyUrl);
    const host = hostOf(server);
    const servername = tls.servername ?? tlsName(host, proxy);
    const sent = { accept, 'user-agent': 'planeprobe', ...headers };
    return [
      { checkServerIdentity: identityCheck(host), ...tls, servername },
      { headers: sent, proxy, connection, timeoutMs, maxBytes, sink },
    ];
  }

  async function ask(server: string, path: string, request: KubeRequest): Promise<HttpReply> {
    const prepared = await prepare(server, request);
    request.onSend?.();
    return http.get(server + path, ...prepared);
  }

  /** The kubeconfig's server if it is promptly ready, else the first other one that is. */
  async function choose(): Promise<string> {
    const ready = async (server: string): Promise<string> => {
      const { status } = await ask(server, '/readyz', {});
      if (status >= 500) throw new Error('not ready');
      return server;
    };
    const fallbacks = others.filter((other) => other !== kubeconfig.server && mayGetCredentials(other));
    if (fallbacks.length === 0) return kubeconfig.server;
    // The login's time must not make the usual server look slow.
    await credentials();
    // A balancer must pass on a connection for each server, or one frozen backend would spoil later requests.
    const tries = fallbacks.length === others.length ? fallbacks : [kubeconfig.server];
    const usual = Promise.all(tries.map(() => ready(kubeconfig.server))).then(() => kubeconfig.server);
    try {
      return await withDeadline(quickMs, () => usual);
    } catch {
      // Without quorum none is ready, but one that answers at all can still serve lists from its cache.
      const alive = (server: string): Promise<string> => ask(server, '/version', {}).then(() => server);
      const answering = Promise.any([kubeconfig.server, ...fallbacks].map(alive)).catch(
        () => kubeconfig.server,
      );
      return withDeadline(quickMs, () => Promise.any([usual, ...fallbacks.map(ready)]))
        .catch(() => withDeadline(quickMs * 2, () => answering))
        .catch(() => kubeconfig.server);
    }
  }

  async function get(path: string, request: KubeRequest = {}): Promise<HttpReply> {
    if (!request.server && (!chosen || performance.now() - chosen.at > 10_000)) {
      chosen = { server: choose(), at: performance.now() };
    }
    const send = async (): Promise<HttpReply> =>
      ask(request.server ?? (await chosen?.server) ?? kubeconfig.server, path, request);
    const reply = await send().catch((error: unknown) => {
      if (!request.server) chosen = undefined;
      throw error;
    });
    if (reply.status === 401) {
      kubeconfig.forget();
      throw new AccessError(
        'login',
        'the API server refused the credentials (401): renew the token or certificate',
      );
    }
    if (reply.status === 403 && reply.body.includes('system:anonymous')) {
      throw new AccessError('denied', arrivedAnonymous);
    }
    if (reply.status === 403) {
      throw new AccessError(
        'denied',
        `RBAC denies GET ${path.replace(/\?.*/, '')} (403): grant get and list on it`,
      );
    }
    if (/json/.test(request.accept ?? 'json') && isTooDeep(reply.body)) {
      throw new AccessError(
        'invalid',
        `the answer is nested deeper than the limit of ${maxJsonDepth} levels`,
      );
    }
    return reply;
  }

  return {
    get server() {
      return kubeconfig.server;
    },
    get verifiesServer() {
      return kubeconfig.verifiesServer;
    },
    get context() {
      return kubeconfig.context;
    },
    login: () => withDeadline(loginMs, () => kubeconfig.credentials()).catch(() => undefined),
    get,
    connect: async (server) =>
      connect(`${server}/version`, ...(await prepare(server, { maxBytes: 2 ** 20 }))),
    async json<T>(path: string, request?: KubeRequest) {
      const body = pageOf(await get(path, request));
      try {
        return JSON.parse(body) as T;
      } catch {
        throw new AccessError('invalid', 'the API server did not answer with JSON');
      }
    },
    certificate: async (server) => servedCertificate(`${server}/version`, ...(await prepare(server, {}))),
    validity: () => kubeconfig.validity(),
    fallBackTo(servers) {
      if (others.length === 0) chosen = undefined;
      others = servers;
    },
    close: () => http.close(),
  };
}
