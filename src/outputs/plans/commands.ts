import { join, quote } from 'shlex';
import type { EtcdctlAccess } from './access.ts';

/** Prints /proc/PID/fd of the etcd that has the database open. `find` opens that file too, so it looks only at etcd. */
export function databaseHolder(dataDir: string): string {
  const candidates = '$(grep -slx etcd /proc/[0-9]*/comm | sed s/comm/fd/)';
  return `find -L ${candidates} -maxdepth 1 -samefile ${quote(`${dataDir}/member/snap/db`)} -printf %h -quit`;
}

/** As open_image_etcdctl in assets/defrag/setup.sh finds it. */
function program({ fromImage, dataDir, etcdctl }: EtcdctlAccess): string {
  return fromImage ? `"$(${databaseHolder(dataDir ?? '')})/../root/usr/local/bin/etcdctl"` : quote(etcdctl);
}

/** etcd ends a snapshot with the SHA-256 of all that comes before it. */
export function verifySnapshot(file: string): string {
  const computed = `head -c -32 ${quote(file)} | sha256sum | head -c 64`;
  const stored = `tail -c 32 ${quote(file)} | od -An -v -tx1 | tr -d ' \\n'`;
  return `[ "$(${computed})" = "$(${stored})" ] && echo 'Snapshot verified'`;
}

/** One etcdctl command, ready to paste. */
export function etcdctl(
  access: EtcdctlAccess,
  endpoints: string,
  timeoutSeconds: number,
  words: string[],
  format?: 'table',
): string {
  const flags = Object.entries<string | null | undefined>({
    endpoints,
    ...access.tls,
    user: access.user,
    'command-timeout': `${timeoutSeconds}s`,
    'write-out': format,
  }).flatMap(([name, value]) => (value ? [{ name, value }] : []));
  const clashes = flags
    .map(({ name }) => `ETCDCTL_${name.toUpperCase().replace('-', '_')}`)
    .filter((variable) => access.exported.includes(variable));
  return [
    ...(clashes.length > 0 ? ['env', ...clashes.map((variable) => `-u ${variable}`)] : []),
    program(access),
    ...flags.map(({ name, value }) => `--${name}=${name in access.tls ? onThisHost(value) : quote(value)}`),
    join(words),
  ].join(' ');
}

function onThisHost(path: string): string {
  return path.split('{hostname}').map(quote).join('"$(hostname)"');
}
