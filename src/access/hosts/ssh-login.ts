import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Duplex } from 'node:stream';
import { quote } from 'shlex';
import ssh2 from 'ssh2';
import type { Client, ServerHostKeyAlgorithm } from 'ssh2';
import type { SshConfig } from '../../core/config/schema.ts';
import { readText } from '../../core/decode.ts';
import { AccessError, withDeadline } from '../failure.ts';
import { fingerprint, judgeKey, knownHostsName, knownKeys } from './known-hosts.ts';
import { readSshKey } from './ssh-key.ts';
import { onceConnected } from './stalled.ts';

interface SshTarget {
  host: string;
  port: number;
  user: string;
}

const algorithmsByKeyType: Record<string, ServerHostKeyAlgorithm[]> = {
  'ssh-ed25519': ['ssh-ed25519'],
  'ecdsa-sha2-nistp256': ['ecdsa-sha2-nistp256'],
  'ecdsa-sha2-nistp384': ['ecdsa-sha2-nistp384'],
  'ecdsa-sha2-nistp521': ['ecdsa-sha2-nistp521'],
  'ssh-rsa': ['rsa-sha2-512', 'rsa-sha2-256'],
};

function hostKeyError(verdict: string, { host, port }: SshTarget, key: Buffer, file: string): AccessError {
  const name = knownHostsName(host, port);
  const add = `ssh-keyscan -p ${port} ${quote(host)} >> ${quote(file)}`;
  const advice = {
    unknown: `is not in ${file}. If the host itself shows that fingerprint, add it: ${add}`,
    changed: `differs from the one in ${file}. If the host was rebuilt, replace it: ssh-keygen -f ${quote(file)} -R ${quote(name)} && ${add}`,
  }[verdict];
  return new AccessError(
    'host-key',
    `the host key of ${name} (${fingerprint(key)}) ${advice ?? 'is revoked'}`,
  );
}

/** Logs in to a host whose key is in known_hosts. `through` is a stream from a jump host. */
export async function sshLogin(
  target: SshTarget,
  config: SshConfig,
  timeoutMs: number,
  through?: Duplex,
): Promise<Client> {
  const own = config.knownHosts ?? `${homedir()}/.ssh/known_hosts`;
  const files = (config.knownHosts ? [own] : [own, '/etc/ssh/ssh_known_hosts']).filter(existsSync);
  const name = knownHostsName(target.host, target.port);
  const known = files.flatMap((file) => knownKeys(readText(file), name));
  // Ask first for a kind of key that is on file, or a host with several would look changed.
  const keyTypes = new Set([...known.map(({ type }) => type), ...Object.keys(algorithmsByKeyType)]);
  const client = new ssh2.Client();
  const login = new Promise<void>((resolve, reject) => {
    client.on('ready', resolve);
    client.on('close', () => reject(new AccessError('unreachable', 'the SSH connection was closed')));
    client.on('error', (error) => {
      const refused = error.level === 'client-authentication' || error.level === 'agent';
      const means = config.key ?? 'a key in the SSH agent';
      const detail = `SSH refused the login as ${target.user}: is ${means} among that account's authorized keys?`;
      reject(refused ? new AccessError('login', detail) : error);
    });
    client.connect({
      host: target.host,
      port: target.port,
      username: target.user,
      sock: through,
      ...(config.key ? { privateKey: readSshKey(config.key) } : { agent: process.env.SSH_AUTH_SOCK }),
      algorithms: { serverHostKey: [...keyTypes].flatMap((type) => algorithmsByKeyType[type] ?? []) },
      keepaliveInterval: 20_000,
      hostVerifier: (key: Buffer) => {
        const verdict = judgeKey(known, key);
        if (verdict !== 'trusted') reject(hostKeyError(verdict, target, key, own));
        return verdict === 'trusted';
      },
    });
  });
  try {
    // A silent host is given up early. A distant one needs a dozen round trips to log in.
    const connected = new Promise<void>((resolve) => client.once('connect', resolve));
    if (!through) await withDeadline(timeoutMs, () => Promise.race([login, connected]));
    await onceConnected(timeoutMs * 2, () => login);
    return client.setNoDelay(true);
  } catch (error) {
    client.destroy();
    throw error;
  }
}
