import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HostLab } from '../hosts/host-lab.ts';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import type { Undo } from './undo.ts';

let made = 0;

/** Each fault has a table of its own, so that several can be laid and lifted in any order. */
async function drop(host: NamespaceHost, matches: { input: string; output?: string }): Promise<Undo> {
  const table = `fault${++made}`;
  const chains = Object.entries(matches).map(
    ([hook, match]) => `chain ${hook} {\ntype filter hook ${hook} priority 0\n${match} drop\n}\n`,
  );
  await host.exec(['nft', '-f', '-'], { input: `table inet ${table} {\n${chains.join('')}}\n` });
  return async () => void (await host.exec(['nft', 'delete', 'table', 'inet', table]));
}

const sometimes = (percent: number) => `numgen random mod 1000 < ${Math.min(999, Math.round(percent * 10))}`;

/** Loses that share of all packets from one host to another. Ping between them shows the same share, either way. */
export function pathLoss(from: NamespaceHost, to: NamespaceHost, percent = 20): Promise<Undo> {
  return drop(to, { input: `ip saddr ${from.address} ${sometimes(percent)}` });
}

/** Loses raft messages on their way into a host, while ping and iperf3 stay clean. */
export function peerPortLoss(host: NamespaceHost, percent = 20): Promise<Undo> {
  // A member fetches its messages as a long HTTP response, so they come from the sender's listening port.
  return drop(host, { input: `tcp sport 2380 ${sometimes(percent)}` });
}

/** Loses that share of the packets to one port of a host, from anywhere. Ping and raft stay clean. */
export function portLoss(host: NamespaceHost, port: number, percent = 20): Promise<Undo> {
  return drop(host, { input: `tcp dport ${port} ${sometimes(percent)}` });
}

/** Cuts a host off from the other members' hosts, or from the operator too. */
export function partition(
  lab: HostLab,
  host: NamespaceHost,
  from: 'peers' | 'everything' = 'peers',
): Promise<Undo> {
  if (from === 'everything') return drop(host, { input: 'iifname eth0', output: 'oifname eth0' });
  const peers = lab.members.flatMap((member) => (member.host === host ? [] : member.host.address)).join(', ');
  return drop(host, { input: `ip saddr { ${peers} }`, output: `ip daddr { ${peers} }` });
}

/** Hides a port from the operator alone, as a firewall would. */
export function firewall(lab: HostLab, host: NamespaceHost, port = 2379): Promise<Undo> {
  return drop(host, { input: `ip saddr ${lab.operator.address} tcp dport ${port}` });
}

/**
 * Adds that much to the round trip between a host and everything else, the operator included.
 * Some kernels lack netem, so the host's link is led through wirefilter.
 */
export async function delay(
  lab: HostLab,
  host: NamespaceHost,
  roundTripMs = 100,
  jitterMs = 0,
): Promise<Undo> {
  const { operator } = lab;
  const id = ++made;
  const [detour, near, far] = [`detour${id}`, `near${id}`, `far${id}`];
  const hubDir = join(operator.dir, `hub${id}`);
  await operator.exec(`ip link add ${detour} up type bridge
    for tap in ${near} ${far}; do ip tuntap add $tap mode tap; ip link set $tap up; done`);

  // Both programs quit when their standard input ends.
  const start = (...argv: string[]) =>
    operator.spawn(['sh', '-c', 'sleep infinity | "$@"', 'sh', ...argv], { name: `${argv[0]}${id}` });
  const hub = start('vde_switch', '--hub', '--tap', near, '--sock', hubDir);
  await hub.until(() => existsSync(join(hubDir, 'ctl')));
  const wire = start(
    'wirefilter',
    '-v',
    `${hubDir}:tap://${far}`,
    '-d',
    `${roundTripMs / 2}+${jitterMs / 2}`,
  );
  await wire.until(async () =>
    (await operator.exec(['ip', 'link', 'show', far])).stdout.includes('LOWER_UP'),
  );

  await operator.exec(`ip link set ${near} master ${detour}
    ip link set ${far} master br0
    ip link set ${host.link} master ${detour}`);
  await wire.until(() => operator.exec(['ping', '-c1', '-W2', host.address]));
  return async () => {
    await operator.exec(`ip link set ${far} nomaster; ip link set ${host.link} master br0`);
    await Promise.all([wire.kill(), hub.kill()]);
    await operator.exec(`for link in ${near} ${far} ${detour}; do ip link delete $link; done`);
  };
}

/** Drops, without a word to the sender, every packet over that size between two hosts. */
export async function mtuBlackHole(a: NamespaceHost, b: NamespaceHost, mtu = 1400): Promise<Undo> {
  const undos = await Promise.all([
    drop(a, { input: `ip saddr ${b.address} meta length > ${mtu}` }),
    drop(b, { input: `ip saddr ${a.address} meta length > ${mtu}` }),
  ]);
  return async () => void (await Promise.all(undos.map((undo) => undo())));
}
