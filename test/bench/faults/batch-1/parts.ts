import { Server, ServerCredentials } from '@grpc/grpc-js';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { faults, type Authority, type Host, type Lab } from '../../../lab/index.ts';
import { userGroup, userSpace, type Habits } from '../user.ts';

/** The API server loads it with no restart. */
export function renewCertificate(ca: Authority, host: Host, more: string[]): void {
  const sans = [host.address, '127.0.0.1', 'localhost', host.name, 'kubernetes', 'kubernetes.default.svc'];
  const request = { commonName: 'kube-apiserver', sans: [...sans, ...more], usage: 'server' } as const;
  const { cert, key } = ca.issue(request);
  host.writeFile('/etc/kubernetes/pki/apiserver.key', readFileSync(key), 0o600);
  host.writeFile('/etc/kubernetes/pki/apiserver.crt', readFileSync(cert));
}

/** Gives the users a priority level of their own. */
export async function priorityLevel(lab: Lab, limited: object): Promise<void> {
  const api = '/apis/flowcontrol.apiserver.k8s.io/v1';
  const metadata = { name: userGroup };
  const everything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] };
  const rules = [{ subjects: [{ kind: 'Group', group: metadata }], resourceRules: [everything] }];
  await faults.create(lab, `${api}/prioritylevelconfigurations`, {
    metadata,
    spec: { type: 'Limited', limited },
  });
  await faults.create(lab, `${api}/flowschemas`, {
    metadata,
    spec: { matchingPrecedence: 500, priorityLevelConfiguration: metadata, rules },
  });
}

/** A ValidatingAdmissionPolicy for updates of ConfigMaps, and its binding. */
export async function admissionPolicy(lab: Lab, policy: object, binding: object): Promise<void> {
  const [api, metadata] = ['/apis/admissionregistration.k8s.io/v1', { name: 'house-rules' }];
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['configmaps'] };
  await faults.create(lab, `${api}/validatingadmissionpolicies`, {
    metadata,
    spec: { matchConstraints: { resourceRules: [rule] }, ...policy },
  });
  await faults.create(lab, `${api}/validatingadmissionpolicybindings`, {
    metadata,
    spec: { policyName: metadata.name, ...binding },
  });
}

/** A KMS v1 plugin that gives each key back as it is. */
async function startKmsPlugin(lab: Lab, host: Host) {
  const plugin = { endpoint: `unix://${join(lab.dir, `${host.name}.sock`)}`, delayMs: 5 };
  const version = Buffer.from('\x0a\x07v1beta1');
  // In protobuf, the request is the version and then the key as field 2. The answer is the key as field 1.
  const echo = ({ request }, answer) => {
    const key = Buffer.concat([Buffer.from([0x0a]), request.subarray(version.length + 1)]);
    setTimeout(() => answer(null, key), plugin.delayMs);
  };
  const handlers = { Version: (_, answer) => answer(null, version), Encrypt: echo, Decrypt: echo };
  const server = new Server();
  const asIs = (bytes: Buffer) => bytes;
  for (const [name, handler] of Object.entries(handlers))
    server.register(`/v1beta1.KeyManagementService/${name}`, handler, asIs, asIs, 'unary');
  await promisify(server.bindAsync.bind(server))(plugin.endpoint, ServerCredentials.createInsecure());
  lab.site.scope.onStop(() => server.forceShutdown());
  return plugin;
}

/** Encrypts Secrets through a plugin on each master. The user writes some. */
export async function withKms(lab: Lab) {
  const hosts = lab.members.map(({ host }) => host);
  const plugins = await Promise.all(hosts.map((host) => startKmsPlugin(lab, host)));
  await faults.restartApiServers(lab, (host) => [
    '--feature-gates=KMSv1=true',
    faults.encryptionFlag(host, { kms: { name: 'vault', endpoint: plugins[hosts.indexOf(host)].endpoint } }),
  ]);
  const secret = { metadata: { generateName: 'release-' } };
  const user: Habits = { calls: { secret: (send) => send(`${userSpace}/secrets`, 'POST', secret) } };
  return { plugins, user };
}

/** Repeats a shell command, in that many loops side by side, for ten minutes at most. `$n` is the loop's number. */
export function looping(host: Host, name: string, command: string, loops = 1) {
  const script = `for n in $(seq ${loops}); do (while :; do ${command}; done) & done; wait`;
  const daemon = host.spawn(['timeout', '600', 'sh', '-c', script], { name });
  return () => daemon.kill();
}
