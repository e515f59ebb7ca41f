import type { ClusterConfig, SshConfig } from '../../core/config/schema.ts';
import { hostSettings } from '../../core/config/hosts.ts';
import { messageOf } from '../../core/errors.ts';
import type { HostAccess } from '../access.ts';
import { AccessError } from '../failure.ts';
import { getThrough } from '../http.ts';
import { pageOf } from '../reply.ts';
import { finish, invocation } from './invocation.ts';
import { sshLogin } from './ssh-login.ts';
import { SshSession } from './ssh-session.ts';

export function openSsh(cluster: ClusterConfig, ssh: SshConfig): HostAccess & { close: () => void } {
  const { timeout } = cluster;
  const { jump, user } = ssh;
  const gateway =
    jump && new SshSession(() => sshLogin({ ...jump, user: jump.user ?? user }, ssh, timeout), timeout);
  const sessions = new Map<string, SshSession>();

  function session(address: string): SshSession {
    const settings = hostSettings(cluster, address);
    const target = { host: settings?.sshAddress ?? address, port: settings?.sshPort ?? ssh.port, user };
    const known =
      sessions.get(address) ??
      new SshSession(
        async () => sshLogin(target, ssh, timeout, await gateway?.forward(target.host, target.port)),
        timeout,
      );
    sessions.set(address, known);
    return known;
  }

  return {
    reaches: () => true,

    async run(address, verb, args = [], extraMs = 0) {
      const { command, input } = invocation(verb, args.map(String), ssh.sudo);
      return session(address).exec(command, extraMs, (channel) =>
        finish({ stdin: channel, stdout: channel, stderr: channel.stderr, process: channel }, input),
      );
    },

    async loopbackMetrics(address, port) {
      const stream = await session(address)
        .forward('127.0.0.1', port)
        .catch((error: unknown) => {
          if (!messageOf(error).includes('Channel open failure')) throw error;
          throw new AccessError('failed', `SSH could not forward to 127.0.0.1:${port} (${messageOf(error)})`);
        });
      return pageOf(await getThrough(stream, `http://127.0.0.1:${port}/metrics`, { timeoutMs: timeout }));
    },

    close() {
      for (const open of [...sessions.values(), gateway]) open?.close();
    },
  };
}
