import { expect, test } from 'vitest';
import { explain } from '../../../src/access/failure.ts';
import { InputError, messageOf } from '../../../src/core/errors.ts';
import { redact, redactAll, redactProvisioning } from '../../../src/core/redact.ts';
import { noCni, noRoom, refusal } from '../provisioning/objects.ts';
import { analyze } from '../../../src/sources/files/analyze.ts';
import { clock, sourcesOf } from '../analyze/support.ts';
import { klog } from '../nodes/support.ts';

test.each([
  'kubeadm join 192.0.2.1:6443 --token hunter2 --v=5',
  'kubeadm join --certificate-key=hunter2',
  'could not find a JWS signature for abcdef.hunter2hunter2ab in the ConfigMap',
  'the token was cut at abcdef.hunter2',
  'GET https://admin:hunter2@192.0.2.1/v2/ failed',
  'GET https://admin:p@hunter2@192.0.2.1/v2/ failed',
  'cut at https://admin:hunter2',
  'GET https://192.0.2.1/file?X-Amz-Signature=hunter2 failed',
  'curl -u admin:hunter2 failed',
  'Authorization: Bearer hunter2hunter2',
  'ETCD_PASSWORD="two hunter2 words"',
  'AWS_SECRET_ACCESS_KEY=hunter2',
  'client-key-data: hunter2',
  "item {'name': 'registry', 'pw': 'hunter2'} failed",
  'bad key -----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----',
  'bad key -----BEGIN RSA PRIVATE KEY-----\nhunter2',
  'eyJhbGciOiJSUzI1NiJ9.hunter2.c2ln was refused',
  'key 0123456789abcdef0123456789abcdefhunter2 is wrong',
  'is invalid: spec.files[0].content: Invalid value: "hunter2": too short',
  'is invalid: spec.users[0]: Invalid value: v1beta1.User{Name:"a", Passwd:"}hunter2"}: only one',
  'is invalid: spec.preKubeadmCommands: Invalid value: ["login hunter2"]: too long',
  'is invalid: spec.clusterConfiguration.apiServer.extraArgs[1].value: Invalid value: "hunter2": bad',
  'is invalid: spec.files[0].content: Invalid value: "cut \\" hunter2',
  'spec.template.spec is immutable. Diff: -  Content: "hunter2"',
])('hides the credential in %j', (message) => {
  expect(redactProvisioning(message)).not.toContain('hunter2');
  expect(redactProvisioning(message)).toContain('[redacted]');
});

test.each([
  refusal,
  noCni,
  noRoom,
  'is invalid: spec.joinConfiguration.nodeRegistration: Invalid value: {}: should have at least 1 properties',
  'is invalid: spec.version: Invalid value: "1.34": must start with v',
  'is invalid: spec.files: Invalid value: "object": must be a list',
  'Secret "prod-kubeconfig" not found',
  'failed to read secret: secrets "prod-ca" not found',
  'Get "https://192.0.2.1:6443/healthz?timeout=10s": connection refused',
  'Destination directory /usr/local/share/ca-certificates does not exist',
  "{{ kube_version }}: 'kube_version' is undefined",
  'Missing sudo password',
  'cannot open /etc/kubernetes/kubeadm-config.yaml',
])('quotes %j exactly', (message) => {
  expect(redactProvisioning(message)).toBe(message);
});

test('leaves one printable line of bounded length', () => {
  expect(redactProvisioning('a\n\t\x07\x1b[31mb')).toBe('a \ufffdb');
  expect(redactProvisioning('word '.repeat(100_000))).toHaveLength(1001);
});

test.each([
  'Get "https://admin:hunter2@192.0.2.1:6443/api": EOF',
  'Get "https://admin:a/hunter2@192.0.2.1:6443/api": EOF',
  'https://hunter2@192.0.2.1',
  'pull https://192.0.2.1/blob?X-Amz-Signature=hunter2&x=1 failed',
  'etcdctl --user=root:hunter2 get',
  'env ETCD_PASSWORD=hunter2',
  '{"password":"hunter2"}',
  String.raw`err="bad {\"token\":\"hunter2\"}"`,
  'Authorization: Bearer hunter2hunter2',
  'eyJhbGciOiJSUzI1NiJ9.hunter2.c2ln',
])('%j is hidden in data and in every kind of error', (text) => {
  const shown = [
    redactAll({ value: [{ line: text }], missing: { detail: text } }),
    new InputError(text).message,
    messageOf(new Error(text)),
    explain(new Error(text)),
  ];
  expect(JSON.stringify(shown)).not.toContain('hunter2');
  expect(redactAll(shown[0])).toBe(shown[0]);
});

test.each([
  'login with password: hunter2 failed',
  'Authorization: Basic hunter2',
  'kubelet --token hunter2',
  'token abcdef.hunter2hunter2ab is unknown',
])('%j is hidden in a quoted line, and the original is not changed', (line) => {
  const data = Object.freeze([Object.freeze({ line })]);
  expect(redactAll(data)[0].line).not.toContain('hunter2');
});

test.each([
  'etcd.password: needs a value',
  'sudo asks for a password: allow it without one',
  'Basic authentication is on',
  'no answer from https://192.0.2.1:2379.',
  'expected --user NAME:PASSWORD',
])('our own %j stays', (message) => {
  expect(redact(message)).toBe(message);
});

test('names, IDs and ordinary log lines stay, and are not copied', () => {
  const data = {
    names: ['top-secret:6443', 'master.internalnetworks', '/registry/secrets/kube-system/token'],
    cite: 'my logs/secret:12',
    lines: [
      `StopContainer failed containerID="${'0a'.repeat(32)}"`,
      'Get "https://192.0.2.1:6443/api/v1/nodes?fieldSelector=metadata.name%3Da&limit=500": EOF',
      'failed to fetch token: Post "https://192.0.2.1:6443/api": EOF',
      'pull https://192.0.2.1:5000/pause@sha256:0a failed',
    ],
    share: NaN,
  };
  expect(redactAll(data)).toBe(data);
});

test("a report quotes a kubelet's line without its credential", async () => {
  const line = 'failed to run Kubelet: running with swap on is not supported, password=hunter2';
  const report = JSON.stringify(await analyze({ sources: sourcesOf({ 'a.log': klog(0, line) }), clock }));
  expect(report).toContain('password=[redacted]');
  expect(report).not.toContain('hunter2');
});
