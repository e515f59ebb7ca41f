import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon } from '../daemon.ts';
import { Host, type Site } from '../host.ts';
import type { Scope } from '../scope.ts';
import { takeLock } from './lock.ts';
import { NamespaceHost } from './namespace-host.ts';
import { startRelay } from './relay.ts';

// Ranges kept for documentation. The bridge has no link to anything else.
const v4 = (number: number) => `192.0.2.${number}`;
const v6 = (number: number) => (existsSync('/proc/net/if_inet6') ? `2001:db8::${number}` : undefined);

const configure = ({ address, address6 }: Host, device: string) => `
  ip address add ${address}/24 dev ${device}
  ${address6 ? `ip address add ${address6}/64 dev ${device} nodad` : ''}
  ip link set ${device} up`;

/** The operator holds the bridge. It has the machine's own files and processes, and only the lab's network. */
async function startOperator(scope: Scope, hostsFile: string): Promise<Host> {
  const operator = new Host(scope, 'operator', v4(2));
  operator.address6 = v6(2);
  // A namespace with no name ends with its last process, so there is none to leak.
  const holder = new Daemon(scope, ['unshare', '--net', 'sh', '-c', 'echo made; exec sleep infinity'], {
    logFile: join(operator.dir, 'namespace.log'),
  });
  await holder.until(() => holder.log().includes('made'), { intervalMs: 20 });
  const withNames = ['unshare', '--mount', 'sh', '-ec', 'mount --bind "$0" /etc/hosts; exec "$@"', hostsFile];
  operator.prefix = ['nsenter', `--target=${holder.pid}`, '--net', ...withNames];
  // Left alone, a bridge takes the lowest address among its ports, and changes it as they come and go.
  await operator.exec(`ip link set lo up
    ip link add br0 address 02:00:00:00:00:02 type bridge ${configure(operator, 'br0')}`);
  return operator;
}

export async function namespaceSite(scope: Scope): Promise<Site<NamespaceHost>> {
  await takeLock(scope);
  const hostsFile = scope.write('hosts', `127.0.0.1 localhost\n${v4(2)} operator\n`);
  const operator = await startOperator(scope, hostsFile);
  let next = 11;
  return {
    scope,
    operator,
    sshPort: 22,
    reach: await startRelay(operator),
    async addHost(name) {
      const number = next++;
      const host = new NamespaceHost(scope, name, v4(number));
      host.address6 = v6(number);
      appendFileSync(hostsFile, `${host.address} ${name}\n`);
      await host.boot(hostsFile);
      await operator.exec(`ip link add ${host.link} type veth peer name eth0 netns ${host.pid}
        ip link set ${host.link} master br0 up`);
      await host.exec(configure(host, 'eth0'));
      if (name.startsWith('master-')) await host.mountDisk('/var/lib/etcd');
      return host;
    },
  };
}
