import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { setTimeout as sleep } from 'node:timers/promises';
import { Channel, InterceptingCall, credentials } from '@grpc/grpc-js';
import type { CallOptions, ChannelCredentials, ChannelOptions, Interceptor } from '@grpc/grpc-js';
import { Etcd3, type IOptions } from 'etcd3';
import type { EtcdConfig } from '../../core/config/schema.ts';
import { messageOf } from '../../core/errors.ts';
import { bracketed, hostOf, portOf } from '../../core/urls.ts';
import { handshake } from '../handshake.ts';
import { readEtcdPassword, readEtcdTls, type EtcdTls } from './credentials.ts';
import { decodeQuota } from './quota.ts';

// etcd3 retries by default, and its circuit breaker then hides both the real error and the recovery.
const once = { execute: (work: () => unknown) => work() };
const faultHandling = { global: once, host: () => once } as unknown as IOptions['faultHandling'];

const loginNeeded = 'etcd asks for a new login';

function channelCredentials(endpoint: string, tls: EtcdTls | undefined): ChannelCredentials {
  if (!tls) return credentials.createInsecure();
  return credentials.createFromSecureContext(tls.secureContext, {
    checkServerIdentity: (_name, certificate) => checkServerIdentity(hostOf(endpoint), certificate),
  });
}

/** One token serves all members: a learner refuses a login, and so does a member without quorum. */
export interface Login {
  token?: string | undefined;
}

/** One gRPC connection to one member. etcd3 would spread calls over all hosts that a client is given. */
export class EtcdConnection {
  readonly #client: Etcd3;
  readonly #config: EtcdConfig;
  #loggingIn: Promise<string> | undefined;

  /**
   * Greets the server first. gRPC blurs TLS errors, and never closes a socket whose handshake hangs, which
   * is what a frozen member does to every new connection.
   */
  static async open(endpoint: string, config: EtcdConfig, timeoutMs: number): Promise<EtcdConnection> {
    const tls = endpoint.startsWith('https:') ? readEtcdTls(config) : undefined;
    await handshake(endpoint, tls ?? {}, timeoutMs);
    return new EtcdConnection(endpoint, config, tls);
  }

  private constructor(endpoint: string, config: EtcdConfig, tls: EtcdTls | undefined) {
    const host = hostOf(endpoint);
    const secured = channelCredentials(endpoint, tls);
    const options: ChannelOptions = {
      'grpc.enable_http_proxy': 0,
      'grpc.enable_channelz': 0,
      'grpc.enable_retries': 0,
      'grpc.service_config_disable_resolution': 1,
      // gRPC would send an IP address as the TLS server name, which Node.js refuses from version 25.
      ...(isIP(host) ? { 'grpc.ssl_target_name_override': 'etcd' } : {}),
    };
    this.#config = config;
    this.#client = new Etcd3({
      hosts: `${bracketed(host)}:${portOf(endpoint)}`,
      faultHandling,
      grpcOptions: {
        channelFactoryOverride: (target: string) => new Channel(target, secured, options),
        callInvocationTransformer: decodeQuota,
      },
    });
  }

  async call<T>(
    login: Login,
    deadline: number,
    rpc: (client: Etcd3, options: CallOptions) => Promise<T>,
  ): Promise<T> {
    const { user } = this.#config;
    if (user === undefined) return rpc(this.#client, { deadline });
    const attempt = (token = ''): Promise<T> =>
      rpc(this.#client, { deadline, interceptors: [withMetadata('token', token)] });
    const known = login.token;
    if (known !== undefined) {
      try {
        return await attempt(known);
      } catch (error) {
        if (!messageOf(error).includes(loginNeeded)) throw error;
      }
    }

    const loggedIn = this.#logIn(user, deadline).then((token) => (login.token = token));
    await Promise.race([
      loggedIn.catch((error: unknown) => {
        if (messageOf(error).includes('authentication failed')) throw error;
      }),
      sleep(Math.max(0, deadline - Date.now()) / 2, null, { ref: false }),
    ]);
    if (login.token !== known) return attempt(login.token);
    // A login is a write, so it needs quorum and a working disk. Most releases give their status without one.
    return attempt().catch(async (error: unknown) => {
      // With no token, etcd takes the name in the client certificate for the user.
      const message = messageOf(error);
      if (!message.includes(loginNeeded) && !/permission denied|user name not found/.test(message))
        throw error;
      return attempt(await loggedIn);
    });
  }

  close(): void {
    this.#client.close();
  }

  // etcd3's own login has no deadline, and opens a channel that it never closes.
  #logIn(name: string, deadline: number): Promise<string> {
    // With this, a member that has no leader says so at once.
    const interceptors = [withMetadata('hasleader', 'true')];
    this.#loggingIn ??= this.#client.auth
      .authenticate({ name, password: readEtcdPassword(this.#config) }, { deadline, interceptors })
      .then(
        ({ token }) => token,
        (error: unknown) => {
          if (messageOf(error).includes('authentication is not enabled')) return '';
          throw error;
        },
      )
      .finally(() => (this.#loggingIn = undefined));
    return this.#loggingIn;
  }
}

function withMetadata(key: string, value: string): Interceptor {
  return (options, nextCall) =>
    new InterceptingCall(nextCall(options), {
      start(metadata, _listener, next) {
        if (value) metadata.set(key, value);
        next(metadata, {
          // Reworded, because etcd3 would repeat the call with the same token until the deadline.
          onReceiveStatus(status, pass) {
            const stale = /invalid auth token|auth store is old|user name is empty/.test(status.details);
            pass(stale ? { ...status, details: loginNeeded } : status);
          },
        });
      },
    });
}
