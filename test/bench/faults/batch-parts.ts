// What more than one batch is made of.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { program, type Host, type Lab, type Undo } from '../../lab/index.ts';
import type { Cause, Injected, Location, Place } from './scenario.ts';
import type { Send } from './user.ts';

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
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'none' }] } };
  await send('/apis/apps/v1/namespaces/default/replicasets', 'POST', {
    metadata: { name: labels.app },
    spec: { selector: { matchLabels: labels }, template },
  });
  const pods = `/api/v1/namespaces/default/pods?labelSelector=app=${labels.app}`;
  return soon('pod', async () => JSON.parse(await send(pods)).items.length > 0);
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
