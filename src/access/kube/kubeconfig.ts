import { readFileSync, statSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { dirname, resolve } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parse } from 'yaml';
import { z } from 'zod';
import type { KubernetesConfig } from '../../core/config/schema.ts';
import { InputError } from '../../core/errors.ts';
import { AccessError } from '../failure.ts';

const usersSchema = z.object({
  users: z.array(
    z.object({ name: z.string(), user: z.object({ tokenFile: z.string().optional() }).nullish() }),
  ),
});

/** The library drops kubectl's `tokenFile`, which is how a token is rotated beside a kubeconfig. */
function tokenFileOf(kubeconfig: string, user: string | undefined): string | undefined {
  const raw: unknown = parse(readFileSync(kubeconfig, 'utf8'), { logLevel: 'silent' });
  const file = usersSchema.safeParse(raw).data?.users.find(({ name }) => name === user)?.user?.tokenFile;
  return file && resolve(dirname(kubeconfig), file);
}

interface Loaded {
  loaded: KubeConfig;
  server: string;
  tokenFile: string | undefined;
}

function load({ kubeconfig, context }: KubernetesConfig): Loaded {
  const loaded = new KubeConfig();
  const place = kubeconfig ?? 'kubernetes.inCluster';
  try {
    if (kubeconfig === undefined) loaded.loadFromCluster();
    else loaded.loadFromFile(kubeconfig);
  } catch {
    // The parser's own message quotes the file, which holds credentials.
    throw new InputError(`${place}: not a kubeconfig that can be read; check it with "kubectl config view"`);
  }
  if (context !== undefined) loaded.setCurrentContext(context);
  const server = loaded.getCurrentCluster()?.server;
  if (server === undefined) {
    const names = loaded.getContexts().map(({ name }) => name);
    const wanted = context === undefined ? 'no current context' : `no context "${context}"`;
    throw new InputError(`${place}: ${wanted}; it has: ${names.join(', ') || 'none'}`);
  }
  if (kubeconfig === undefined && !process.env.KUBERNETES_SERVICE_HOST) {
    throw new InputError(`${place}: planeprobe is not running in a pod`);
  }
  if (!URL.canParse(server)) throw new InputError(`${place}: the server's address is not a URL`);
  const tokenFile = kubeconfig && tokenFileOf(kubeconfig, loaded.getCurrentUser()?.name);
  return { loaded, server: server.replace(/\/$/, ''), tokenFile };
}

/** A kubeconfig that follows its file. */
export class Kubeconfig {
  readonly #config: KubernetesConfig;
  #current: Loaded;
  #version: number | undefined;

  constructor(config: KubernetesConfig) {
    this.#config = config;
    this.#current = load(config);
    this.#version = this.#fileVersion();
  }

  get server(): string {
    return this.#current.server;
  }

  get verifiesServer(): boolean {
    return this.server.startsWith('https:') && !this.#current.loaded.getCurrentCluster()?.skipTLSVerify;
  }

  /** After a 401: the library caches a token file for a minute. */
  forget(): void {
    this.#version = undefined;
  }

  async credentials(): Promise<{ tls: ConnectionOptions; headers: Record<string, string> }> {
    const version = this.#fileVersion();
    if (version !== this.#version) this.#current = load(this.#config);
    this.#version = version;
    const options: RequestOptions = {};
    try {
      const { loaded, tokenFile } = this.#current;
      await loaded.applyToHTTPSOptions(options);
      if (tokenFile) options.headers = { Authorization: `Bearer ${readFileSync(tokenFile, 'utf8').trim()}` };
    } catch {
      // A credential plugin's error may quote its output.
      throw new AccessError('login', "the kubeconfig's credentials could not be loaded: try it with kubectl");
    }
    const { ca, cert, key, rejectUnauthorized = true, servername } = options;
    return {
      tls: { ca, cert, key, rejectUnauthorized, ...(servername ? { servername } : {}) },
      headers: { ...(options.headers as Record<string, string>) },
    };
  }

  #fileVersion(): number {
    const { kubeconfig } = this.#config;
    return kubeconfig === undefined ? 0 : statSync(kubeconfig).ctimeMs;
  }
}
