import { expect, test } from 'vitest';
import { redact } from '../../../src/parse/redact.ts';
import { noCni, noRoom, refusal } from './objects.ts';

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
  expect(redact(message)).not.toContain('hunter2');
  expect(redact(message)).toContain('[redacted]');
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
  expect(redact(message)).toBe(message);
});

test('leaves one printable line of bounded length', () => {
  expect(redact('a\n\t\x07\x1b[31mb')).toBe('a \ufffdb');
  expect(redact('word '.repeat(100_000))).toHaveLength(1001);
});
