import type { LogPattern } from './pattern.ts';

/** Each sign alone has a harmless cause: a defrag, a restart of another node, a DNS server. Together they do not. */
const lostNetwork = {
  summary: '{host} lost its network: several unrelated connections failed together.',
  next: "Read the kernel's and the network manager's journal of that host for the same minutes: link, DHCP lease, routes.",
  proof: 'unconfirmed',
} as const;

// prettier-ignore
export const k3sPatterns: readonly LogPattern[] = [
  { name: 'tunnel-lost', log: 'k3s', finding: 'node-network-lost', says: ['remotedialer', 'failed to connect to proxy', 'error writing ping'],
    and: ['websocket: close 1006', 'i/o timeout', 'no route to host', 'network is unreachable'],
    report: { ...lostNetwork, alongside: ['local-etcd-timeout', 'lookup-failed'] } },
  { name: 'lookup-failed', log: 'host', finding: 'node-network-lost',
    says: ['temporary failure in name resolution', 'temporary failure resolving', 'could not resolve host', 'lookup '],
    confirm: (text) => /temporary failure|could not resolve|lookup \S{1,253}(?: on \S+)?: .{0,200}(?:i\/o timeout|server misbehaving|try again|network is unreachable)/i.test(text),
    report: { ...lostNetwork, alongside: ['local-etcd-timeout', 'tunnel-lost'] } },
  { name: 'local-etcd-timeout', log: 'k3s', finding: 'etcd-unreachable',
    says: ['failed to check local etcd status for learner management'], and: ['context deadline exceeded'],
    report: { proof: 'indirect', atLeast: 2, summary: 'On {host}, the local etcd did not answer in time. A long defrag does this, and so does a lost network.',
      next: "Add etcd's log and the host's whole journal for the same minutes." } },
];
