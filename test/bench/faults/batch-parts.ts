// What more than one batch is made of.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { faults, program, type Host, type Lab, type Undo } from '../../lab/index.ts';
import type { Cause, Injected, Location, Place } from './scenario.ts';
import type { Send } from './user.ts';

export const defaultSpace = '/api/v1/namespaces/default';
export const containers = [{ name: 'main', image: 'none' }];

export const at = (host: Host | undefined, ...places: Place[]): Location => ({
  hosts: host ? [host.address] : [],
  places,
});

/** A cause on that host, with several locations that are equally true. */
export const anyOf = (host: Host, ...locations: Location[]): Cause[] => [
  { ids: [], hosts: [host.address], locations },
];

/** What a fault inside one master does to its API server. */
export const effects = ['apiserver-slow', 'apiserver-down', 'datastore-slow', 'datastore-unavailable'];

export const harmless = (what: string, undo?: Undo): Injected => ({ what, causes: [], undo });

/** Asks twice a second, for 3 s. Gives how long it waited by design. */
export async function soon(what: string, isThere: () => Promise<unknown>): Promise<number> {
  for (let waitedMs = 500; waitedMs <= 3000; waitedMs += 500) {
    await sleep(500);
    if (await isThere()) return waitedMs;
  }
  throw new Error(`no ${what} after 3 s`);
}

/** Creates a ReplicaSet, and waits for its pod to exist. */
export async function rollOut(send: Send): Promise<number> {
  const labels = { app: `web-${randomUUID().slice(0, 8)}` };
  const template = { metadata: { labels }, spec: { containers } };
  await send('/apis/apps/v1/namespaces/default/replicasets', 'POST', {
    metadata: { name: labels.app },
    spec: { selector: { matchLabels: labels }, template },
  });
  const pods = `${defaultSpace}/pods?labelSelector=app=${labels.app}`;
  return soon('pod', async () => JSON.parse(await send(pods)).items.length > 0);
}

/** Creates a pod, waits until it has a Node, and removes it. */
export async function runPod(send: Send): Promise<number> {
  const pod = { metadata: { generateName: 'task-' }, spec: { containers } };
  const { metadata } = JSON.parse(await send(`${defaultSpace}/pods`, 'POST', pod));
  const path = `${defaultSpace}/pods/${metadata.name}`;
  const waitedMs = await soon('Node', async () => JSON.parse(await send(path)).spec.nodeName);
  await send(`${path}?gracePeriodSeconds=0`, 'DELETE');
  return waitedMs;
}

/** With its own identity and port, as under kubeadm. */
export function startController(
  lab: Lab,
  name: 'kube-controller-manager' | 'kube-scheduler',
  flags: string[] = [],
  host = lab.kube.apiserver(1).host,
) {
  const config = lab.kube.kubeconfigFor(lab.kube.ca.issue({ commonName: `system:${name}`, usage: 'client' }));
  const configs = ['', 'authentication-', 'authorization-'].map((use) => `--${use}kubeconfig=${config}`);
  const own = [`--bind-address=${host.address}`, '--authentication-skip-lookup'];
  return host.spawn([program(name), ...configs, ...own, ...flags], { name });
}

export function startManager(lab: Lab, flags: string[]) {
  startController(lab, 'kube-scheduler');
  return startController(lab, 'kube-controller-manager', ['--use-service-account-credentials', ...flags]);
}

export const retiredResolver = '192.0.2.53';

export const resolveWith = (host: Host, ...addresses: string[]) =>
  host.writeFile('/etc/resolv.conf', addresses.map((address) => `nameserver ${address}\n`).join(''));

/** The user's writes pass a webhook outside the cluster, which the API servers find by its name. */
export async function namedWebhook(lab: Lab): Promise<void> {
  const [{ operator }, name] = [lab, 'policy.corp.example'];
  const tls = lab.kube.ca.issue({ commonName: name, sans: [name], usage: 'server' });
  await operator.exec(`ip address add ${retiredResolver}/24 dev br0`);
  const script = fileURLToPath(new URL('named-webhook.js', import.meta.url));
  const argv = [process.execPath, script, operator.address, retiredResolver, tls.cert, tls.key];
  const server = operator.spawn(argv, { name: 'policy' });
  await server.until(() => server.log().includes('listening'));
  for (const { host } of lab.members) resolveWith(host, operator.address);
  await faults.create(lab, '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name: 'policy' },
    webhooks: [
      {
        name,
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['configmaps'] }],
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } },
        clientConfig: { url: `https://${name}:9443/`, caBundle: readFileSync(tls.ca, 'base64') },
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
}
