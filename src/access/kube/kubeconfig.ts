import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import type { ConnectionOptions } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { KubernetesConfig } from '../../core/config/schema.ts';
import { readText } from '../../core/decode.ts';
import { fileProblem, InputError } from '../../core/errors.ts';
import { AccessError } from '../failure.ts';
import type { HttpRequest } from '../http.ts';
import { certificateValidity, tokenValidity, type Validity } from '../validity.ts';
import { ExecPlugin } from './exec-plugin.ts';
import type { ExecCommand } from './exec-plugin.ts';
import { podContext, readContext } from './kubeconfig-file.ts';
import type { Context } from './kubeconfig-file.ts';

interface Loaded extends Context {
  /** Without a user or password, since it is shown and stored. */
  server: string;
  basicLogin: string | undefined;
}

function load({ kubeconfig, context }: KubernetesConfig): Loaded {
  const { name, cluster, user } = kubeconfig === undefined ? podContext() : readContext(kubeconfig, context);
  const url = URL.parse(cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.href.includes('@', url.href.indexOf('/', 8))) {
    throw new InputError(`${kubeconfig ?? 'kubernetes.inCluster'}: the server's address is not a URL`);
  }
  const inUrl = url.username ? unescape(`${url.username}:${url.password}`) : undefined;
  return {
    name,
    cluster,
    // As kubectl does: the user's credentials are never sent without TLS.
    user: url.protocol === 'https:' ? user : {},
    server: url.origin + url.pathname.replace(/\/$/, ''),
    basicLogin:
      url.protocol === 'https:' && user.username ? `${user.username}:${user.password ?? ''}` : inUrl,
  };
}

async function oidcToken(
  provider: NonNullable<Context['user']['auth-provider']>,
): Promise<string | undefined> {
  if (provider.name !== 'oidc') {
    throw new AccessError(
      'login',
      `kubectl has removed the auth-provider ${provider.name}: use an exec plugin`,
    );
  }
  const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
  const headers: Record<string, string> = {};
  // It keeps a renewed token in `provider`.
  await new OpenIDConnectAuth()
    .applyAuthentication({ name: '', authProvider: provider }, { headers })
    .catch(() => {
      throw new AccessError('login', "the kubeconfig's OIDC token could not be renewed: try it with kubectl");
    });
  return headers.Authorization?.replace('Bearer ', '');
}

/** A kubeconfig that follows its file. */
export class Kubeconfig {
  readonly #config: KubernetesConfig;
  #current: Loaded;
  #version: number;
  #plugin: ExecPlugin | undefined;

  constructor(config: KubernetesConfig) {
    this.#config = config;
    this.#current = load(config);
    this.#version = this.#fileVersion();
  }

  get server(): string {
    return this.#current.server;
  }

  get context(): string | undefined {
    return this.#current.name;
  }

  get proxyUrl(): string | undefined {
    return this.#current.cluster['proxy-url'];
  }

  get verifiesServer(): boolean {
    return this.server.startsWith('https:') && !this.#current.cluster['insecure-skip-tls-verify'];
  }

  /** After a 401. */
  forget(): void {
    this.#plugin?.forget();
  }

  validity(): Record<'token' | 'certificate', Validity | undefined> {
    const { user } = this.#follow();
    return {
      token: tokenValidity(this.#read(user.tokenFile) ?? user.token),
      certificate: certificateValidity(
        this.#read(user['client-certificate'], user['client-certificate-data']),
      ),
    };
  }

  async credentials(): Promise<{ tls: ConnectionOptions; headers: HttpRequest['headers'] }> {
    const { cluster, user, basicLogin } = this.#follow();
    const ca = this.#read(cluster['certificate-authority'], cluster['certificate-authority-data']);
    const { cert, key, token } = await this.#identity(ca);
    const rejectUnauthorized = !cluster['insecure-skip-tls-verify'];
    return {
      tls: { ca, cert, key, rejectUnauthorized, servername: cluster['tls-server-name'] },
      headers: {
        authorization: token
          ? `Bearer ${token}`
          : basicLogin && `Basic ${Buffer.from(basicLogin).toString('base64')}`,
        'impersonate-user': user.as,
        'impersonate-uid': user['as-uid'],
        'impersonate-group': user['as-groups'],
      },
    };
  }

  /** What the file gives, or else what its exec plugin does. */
  async #identity(ca: string | undefined): Promise<Record<'cert' | 'key' | 'token', string | undefined>> {
    const { user } = this.#current;
    const cert = this.#read(user['client-certificate'], user['client-certificate-data']);
    const key = this.#read(user['client-key'], user['client-key-data']);
    let token = (this.#read(user.tokenFile) ?? user.token)?.trim();
    if (user['auth-provider']) token ??= await oidcToken(user['auth-provider']);
    if (!user.exec || token || cert || user.username) return { cert, key, token };
    const exec = this.#command(user.exec, ca);
    // Other tools rewrite the file often, which is no reason to log in again.
    if (!this.#plugin || !isDeepStrictEqual(this.#plugin.exec, exec)) this.#plugin = new ExecPlugin(exec);
    const given = await this.#plugin.credential();
    return {
      cert: given.clientCertificateData ?? undefined,
      key: given.clientKeyData ?? undefined,
      token: given.token ?? undefined,
    };
  }

  #command(exec: NonNullable<Context['user']['exec']>, ca: string | undefined): ExecCommand {
    const { apiVersion, command, args = [], env = [], provideClusterInfo } = exec;
    const { extensions, ...settings } = this.#current.cluster;
    const cluster = {
      ...settings,
      'certificate-authority': undefined,
      'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
      config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
    };
    const spec = { interactive: false, ...(provideClusterInfo && { cluster }) };
    return {
      command: command.includes('/') ? this.#path(command) : command,
      args,
      env: {
        ...Object.fromEntries(env.map(({ name, value = '' }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
    };
  }

  #path(file: string): string {
    return resolve(dirname(this.#config.kubeconfig ?? '/'), file);
  }

  /** Read for every request, so that rotated files are picked up. */
  #read(file: string | undefined, base64?: string): string | undefined {
    if (base64) return Buffer.from(base64, 'base64').toString();
    try {
      return file && readText(this.#path(file));
    } catch (error) {
      throw new AccessError('login', `cannot read ${this.#path(file ?? '')}: ${fileProblem(error)}`);
    }
  }

  /** Loads the file again if it has changed. */
  #follow(): Loaded {
    const version = this.#fileVersion();
    if (version !== this.#version) this.#current = load(this.#config);
    this.#version = version;
    return this.#current;
  }

  #fileVersion(): number {
    const { kubeconfig } = this.#config;
    return kubeconfig === undefined ? 0 : statSync(kubeconfig).ctimeMs;
  }
}
