import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { TLSSocket } from 'node:tls';
import { faults, repeating, type Host, type Lab, type Member, type Undo } from '../../../lab/index.ts';
import { anyOf, at, containers, defaultSpace } from '../batch-parts.ts';
import type { Place } from '../scenario.ts';
import { userGroup, type Habits, type Send } from '../user.ts';

/** What a member that is down does to its master. */
export const memberEffects = ['etcd-member-down', 'apiserver-down', 'datastore-unavailable'];

/** A cause that works through one master, but is as truly on none. */
export const thereOrNowhere = (host: Host, places: Place[]) =>
  anyOf(host, at(host, ...places), at(undefined, ...places));

export const together = (undos: Undo[]) => async () => void (await Promise.all(undos.map((undo) => undo())));

/** As for the three parts of an application. One call alone would seldom meet the faulty master. */
export const thrice = (call: (send: Send) => Promise<unknown>) => (send: Send) =>
  Promise.all([call(send), call(send), call(send)]);

export const patch = (lab: Lab, path: string, change: object) =>
  lab.kube.request(path, {
    method: 'PATCH',
    headers: { 'content-type': 'application/merge-patch+json' },
    body: JSON.stringify(change),
  });

/** Lets the users do anything in one more API group. */
export async function grant(lab: Lab, apiGroup: string): Promise<void> {
  const [api, metadata] = ['/apis/rbac.authorization.k8s.io/v1', { name: `${userGroup}-${apiGroup}` }];
  const rules = [{ apiGroups: [apiGroup], resources: ['*'], verbs: ['*'] }];
  await faults.create(lab, `${api}/clusterroles`, { metadata, rules });
  await faults.create(lab, `${api}/clusterrolebindings`, {
    metadata,
    roleRef: { kind: 'ClusterRole', name: metadata.name },
    subjects: [{ kind: 'Group', name: userGroup }],
  });
}

/** Starts a member again whenever it has ended, as a kubelet would. */
export const keptStarting = (member: Member) => repeating(async () => member.daemon.start(), 10_000);

/** Registers a Node that is ready, and renews its Lease as its kubelet would. */
async function registerNode(lab: Lab, { name, address }: Host): Promise<void> {
  const now = () => new Date().toISOString().replace('Z', '000Z');
  const room = { cpu: '8', memory: '32Gi', pods: '250' };
  const times = { lastHeartbeatTime: now(), lastTransitionTime: new Date(Date.now() - 86_400_000) };
  await faults.create(lab, '/api/v1/nodes', {
    metadata: { name },
    status: {
      addresses: [{ type: 'InternalIP', address }],
      daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
      nodeInfo: { kubeletVersion: 'v1.34.3' },
      capacity: room,
      conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady', ...times }],
    },
  });
  // Admission taints every new Node, and no controller runs that would lift it.
  await patch(lab, `/api/v1/nodes/${name}`, { spec: { taints: null } });
  const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
  const spec = () => ({ holderIdentity: name, leaseDurationSeconds: 40, renewTime: now() });
  await faults.create(lab, leases, { metadata: { name }, spec: spec() });
  const renewing = setInterval(
    () => patch(lab, `${leases}/${name}`, { spec: spec() }).catch(() => {}),
    10_000,
  );
  lab.site.scope.onStop(() => clearInterval(renewing));
}

/** A worker that runs the pod `web`. Its kubelet only serves logs, which the user reads. On loopback only. */
export async function startWorker(lab: Lab) {
  const host = await lab.site.addHost('worker-1');
  const tls = lab.kube.ca.issue({ commonName: host.name, sans: [host.address], usage: 'server' });
  const [ca, cert, key] = [tls.ca, tls.cert, tls.key].map((path) => readFileSync(path));
  const options = { ca, cert, key, requestCert: true, rejectUnauthorized: false };
  const kubelet = createServer(options, (incoming, outgoing) => {
    outgoing.setHeader('connection', 'close');
    if (!(incoming.socket as TLSSocket).authorized) return outgoing.writeHead(401).end('Unauthorized');
    outgoing.write('ok');
    setTimeout(() => outgoing.end(), incoming.url!.includes('follow=true') ? 6000 : 0);
  });
  await once(kubelet.listen(10250, host.address), 'listening');
  lab.site.scope.onStop(() => kubelet.close().closeAllConnections());
  await registerNode(lab, host);
  await faults.create(lab, `${defaultSpace}/pods`, {
    metadata: { name: 'web', labels: { app: 'web' } },
    spec: { nodeName: host.name, containers },
  });
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  await patch(lab, `${defaultSpace}/pods/web/status`, { status });
  const user: Habits = { calls: { logs: thrice((send) => send(`${defaultSpace}/pods/web/log`)) } };
  return { host, user };
}
