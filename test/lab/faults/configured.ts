// What an API server can be configured to depend on, and the ways to restart one with other flags.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from '../host.ts';
import type { ApiServer } from '../kubernetes/kube.ts';
import type { Lab } from '../lab.ts';
import type { Undo } from './undo.ts';

/** Each flag replaces any of the same name, from the next start. */
export function setFlags(service: { argv: string[] }, flags: string[]): void {
  const nameOf = (flag: string) => flag.split('=')[0];
  const kept = service.argv.filter((old) => !flags.map(nameOf).includes(nameOf(old)));
  service.argv = [...kept, ...flags];
}

export async function restartApiServer(lab: Lab, server: ApiServer, flags: string[] = []): Promise<void> {
  setFlags(server.daemon, flags);
  await server.daemon.restart();
  await lab.kube.ready([server]);
}

export async function restartApiServers(lab: Lab, flagsFor: (host: Host) => string[]): Promise<void> {
  await Promise.all(lab.kube.apiservers.map((it) => restartApiServer(lab, it, flagsFor(it.host))));
}

/** Writes a file under /etc/kubernetes, and returns its path. */
export const writeConfig = (host: Host, name: string, object: object): string =>
  host.writeFile(`/etc/kubernetes/${name}.yaml`, JSON.stringify(object));

export function webhookConfig(host: Host, name: string, url: string): string {
  return writeConfig(host, name, {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: url } }],
    contexts: [{ name, context: { cluster: name } }],
    'current-context': name,
  });
}

/** A usual policy, which leaves out health checks and the API server's own requests. */
export function auditPolicyFlag(host: Host): string {
  const rules = [
    { level: 'None', nonResourceURLs: ['/healthz*', '/livez*', '/readyz*', '/version', '/metrics'] },
    { level: 'None', users: ['system:apiserver'] },
    { level: 'Metadata' },
  ];
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules };
  return `--audit-policy-file=${writeConfig(host, 'audit-policy', policy)}`;
}

export function encryptionFlag(host: Host, provider: object): string {
  const config = {
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers: [provider, { identity: {} }] }],
  };
  return `--encryption-provider-config=${writeConfig(host, 'encryption', config)}`;
}

export const newEncryptionKey = () => ({
  aescbc: { keys: [{ name: 'key1', secret: randomBytes(32).toString('base64') }] },
});

/** Answers every TokenReview or SubjectAccessReview with that status. It runs in this process, so only on loopback. */
export async function startReviewer(lab: Lab, status: object) {
  const server = createServer(async (incoming, outgoing) => {
    const review = (await json(incoming).catch(() => ({}))) as object;
    await sleep(reviewer.delayMs);
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, status }));
  });
  await once(server.listen(0, lab.operator.address), 'listening');
  const reviewer = {
    url: `http://${lab.operator.address}:${(server.address() as AddressInfo).port}/review`,
    delayMs: 0,
    stop: () => server.close().closeAllConnections(),
  };
  lab.site.scope.onStop(reviewer.stop);
  return reviewer;
}

/** Makes a pipe whose reader appends to the host's log of that name. `block` stops the reader and fills the pipe. */
export async function logPipe(host: Host, name: string) {
  const path = host.path(`/var/log/${name}.pipe`);
  await host.exec(['mkfifo', path]);
  // Open for writing too, so that it outlives a writer that closes the pipe.
  const reader = host.spawn(['sh', '-c', 'exec cat <>"$0"', path], { name });
  const block = async (): Promise<Undo> => {
    reader.freeze();
    // Stands for the hours of log lines that fill it. dd fails once it is full.
    const fill = `yes '' | dd of="$0" oflag=nonblock iflag=fullblock bs=4096 count=512`;
    await host.exec(['sh', '-c', fill, path], { check: false });
    return async () => reader.thaw();
  };
  return { path, block };
}
