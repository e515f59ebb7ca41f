import { join, quote } from 'shlex';
import type { Reach } from './reach.ts';

/** A program of etcd's, by the way that fits the distribution. */
export function program({ crictl, etcdctl }: Reach, name: 'etcdctl' | 'etcdutl'): string {
  if (!crictl) return quote(etcdctl.replace(/etcdctl$/, name));
  const container = `"$(${join(crictl)} ps -q --label io.kubernetes.container.name=etcd)"`;
  return `${join(crictl)} exec ${container} ${name}`;
}

/** One etcdctl command, ready to paste. */
export function etcdctl(
  reach: Reach,
  endpoints: string,
  timeoutSeconds: number,
  words: string[],
  format?: 'table',
): string {
  const flags = Object.entries<string | null | undefined>({
    endpoints,
    ...reach.tls,
    user: reach.user,
    'command-timeout': `${timeoutSeconds}s`,
    'write-out': format,
  }).flatMap(([name, value]) => (value ? [{ name, value }] : []));
  const clashes = flags
    .map(({ name }) => `ETCDCTL_${name.toUpperCase().replace('-', '_')}`)
    // The shell's variables do not reach into a container.
    .filter((variable) => !reach.crictl && reach.exported.includes(variable));
  return [
    ...(clashes.length > 0 ? ['env', ...clashes.map((variable) => `-u ${variable}`)] : []),
    program(reach, 'etcdctl'),
    ...flags.map(({ name, value }) => `--${name}=${name in reach.tls ? onThisHost(value) : quote(value)}`),
    join(words),
  ].join(' ');
}

function onThisHost(path: string): string {
  return path.split('{hostname}').map(quote).join('"$(hostname)"');
}
