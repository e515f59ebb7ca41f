import { expect, test } from 'vitest';
import { listApiServers } from '../../../src/access/kube/list-apiservers.ts';

const at = (n: number) => `192.0.2.${n}`;
const node = (n: number, ...more: string[]) => ({
  metadata: { name: `cp-${n}` },
  status: {
    addresses: [
      { type: 'Hostname', address: `cp-${n}` },
      { type: 'ExternalIP', address: at(200 + n) },
      ...[...more, at(n)].map((address) => ({ type: 'InternalIP', address })),
    ],
  },
});
const pod = (n: number, ...args: string[]) => ({
  spec: { nodeName: `cp-${n}`, containers: [{ command: ['kube-apiserver'], args }] },
  status: { hostIP: at(n) },
});

function list({ serving = [], nodes = [], pods = [] }) {
  const slice = { ports: [{ port: 6443 }], endpoints: serving.map((n) => ({ addresses: [at(n)] })) };
  const json = async (path: string) =>
    path.includes('/nodes') ? { items: nodes } : path.includes('/pods') ? { items: pods } : slice;
  return listApiServers({ server: 'https://192.0.2.99:443', json } as never);
}

test.each([
  ["a Node's Hostname comes first", { serving: [1], nodes: [node(1), node(2)] }, ['1:6443', '2:6443']],
  ['a Node has IPv6 first', { serving: [1], nodes: [node(1), node(2, '2001:db8::2')] }, ['1:6443', '2:6443']],
  ['the service is empty', { pods: [pod(1), pod(2, '--secure-port', '8443')] }, ['1:6443', '2:8443']],
  ['the service is empty and there is no pod', { nodes: [node(1)] }, []],
  [
    'pods advertise a second network',
    {
      serving: [101],
      pods: [1, 2].map((n) => pod(n, `--advertise-address=${at(100 + n)}`, '--bind-address=0.0.0.0')),
    },
    ['101:6443', '102:6443'],
  ],
  [
    'pods advertise the load balancer',
    { pods: [1, 2].map((n) => pod(n, `--advertise-address=${at(99)}`)) },
    ['1:6443', '2:6443'],
  ],
  ['a flag holds a variable', { pods: [pod(1, '--advertise-address=$(POD_IP)')] }, ['1:6443']],
  ['a pod listens behind a proxy', { pods: [pod(1, '--bind-address=127.0.0.1')] }, ['1:443']],
  ['the served address is on no Node', { serving: [99], nodes: [node(1), node(2)] }, ['99:6443']],
])('API servers where %s', async (_name, cluster, ends) => {
  expect((await list(cluster)).urls).toEqual(ends.map((end) => `https://192.0.2.${end}`));
});
