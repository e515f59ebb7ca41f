import { expect, test } from 'vitest';
import { upgradedIncident } from '../../../src/outputs/history/upgrade.ts';
import { explain } from '../../../src/access/failure.ts';
import { InputError, messageOf } from '../../../src/core/errors.ts';
import { redact, redactAll, redactProvisioning, redactQuote } from '../../../src/core/redact.ts';
import { noCni, noRoom, refusal } from '../provisioning/objects.ts';
import { analyze } from '../../../src/sources/files/analyze.ts';
import { clock, report, sourcesOf } from '../analyze/support.ts';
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
    names: ['top-secret:6443', 'master.internalnetworks', '/registry/configmaps/kube-system/token'],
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

const at = (level, text) => `${level}0309 10:00:00.000000       1 server.go:1] ${text}`;
const path = '/api/v1/namespaces/shop/secrets/hunter2';
const namingLines = [
  at(
    'I',
    `"HTTP" verb="GET" URI="${path}" latency="12.5s" userAgent="app/v1" audit-ID="1" srcIP="192.0.2.9:1" resp=504`,
  ),
  at(
    'I',
    `"HTTP" verb="LIST" URI="/api/v1/namespaces/shop/secrets?fieldSelector=metadata.name%3Dhunter2&limit=500" latency="12.5s" userAgent="app/v1" resp=200`,
  ),
  at(
    'I',
    `Trace[1]: "Get" url:${path},user-agent:app/v1,client:192.0.2.9 (09-Mar-2026 09:59:48.000) (total time: 12000ms):`,
  ),
  at(
    'I',
    `Trace[1]: "Get" accept:application/json,client:192.0.2.9,name:hunter2,namespace:shop,resource:secrets,scope:resource,url:${path},user-agent:app/v1,verb:GET (09-Mar-2026 09:59:48.000) (total time: 12000ms):`,
  ),
  at(
    'I',
    `Trace[1]: "Update" resource:secrets,subresource:,name:hunter2,verb:PUT (09-Mar-2026 09:59:48.000) (total time: 12000ms):`,
  ),
  at(
    'I',
    `Trace[1]: "GuaranteedUpdate etcd3" audit-id:1,key:/secrets/shop/hunter2,type:*core.Secret (09-Mar-2026 09:59:48.000) (total time: 12000ms):`,
  ),
  at('E', `"Post-timeout activity" timeElapsed="3ms" method="GET" path="${path}" result=null`),
  at('E', `post-timeout activity - time-elapsed: 3ms, GET "${path}" result: <nil>`),
  at('E', `timeout or abort while handling: method=GET URI="${path}" audit-ID="1"`),
  at(
    'E',
    `failed to list *core.Secret: unable to transform key "/registry/secrets/shop/hunter2": no matching prefix found`,
  ),
  at(
    'E',
    String.raw`"Unhandled Error" err="unable to transform key \"/kubernetes.io/secrets/shop/hunter2\": invalid padding on input"`,
  ),
  at('I', `GET https://192.0.2.1:6443${path} 200 OK in 12000 milliseconds`),
  at('I', `"Response" verb="GET" url="https://192.0.2.1:6443${path}" status="200 OK" milliseconds=12000`),
  at(
    'I',
    `Waited for 11.2s due to client-side throttling, not priority and fairness, request: GET:https://192.0.2.1:6443${path}`,
  ),
  at('F', `Get "https://192.0.2.1:6443${path}": dial tcp 192.0.2.1:6443: connect: connection refused`),
  at('F', `Couldn't get secret shop/hunter2: secret "hunter2" not found`),
  at('F', `object-"shop"/"hunter2": Failed to watch *v1.Secret: secrets "hunter2" is forbidden`),
  at('F', `Operation for "{volumeName:kubernetes.io/secret/0a1b-hunter2 podName:0a1b}" failed`),
  at(
    'W',
    `Failed calling webhook, failing closed gate.example.test: failed calling webhook "gate.example.test": failed to call webhook: Post "https://hooks.example.test/v1/hunter2?timeout=10s": context deadline exceeded`,
  ),
  at(
    'E',
    `Failed to make webhook authenticator request: Post "https://sso.example.test:8443/hunter2/review?timeout=30s": EOF`,
  ),
  at(
    'E',
    `Error in audit plugin 'webhook' affecting 1 audit events: Post https://sink.example.test/hunter2: EOF`,
  ),
  at(
    'E',
    'failed calling webhook "gate.example.test": Post "https://hooks.example.test/api/v1/hunter2": EOF',
  ),
  at('E', 'failed to call webhook: Post "https://hooks.example.test/?code=hunter2&timeout=10s": EOF'),
  at('E', 'error syncing item [v1/Secret, namespace: shop, name: hunter2, uid: 0a1b]'),
  at('E', '&request.RequestInfo{Resource:"secrets", Subresource:"", Name:"hunter2"}'),
  at('W', 'Unable to retrieve some image pull secrets (first, hunter2); attempting to pull'),
  `Error from server (InternalError): failed calling webhook "gate.example.test": Post "https://hooks.example.test/hunter2": EOF`,
];

test.each(namingLines)("no Secret's name or webhook's path is left of %s", async (line) => {
  expect(redactQuote(line)).not.toContain('hunter2');
  expect(redactQuote(redactQuote(line))).toBe(redactQuote(line));
  const shown = await report({ log: Array(12).fill(line) }).catch((error) => error.message);
  expect(JSON.stringify(shown)).not.toContain('hunter2');
});

test.each([
  'open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory',
  'Get "https://192.0.2.1:6443/api/v1/namespaces/shop/secrets?limit=500": EOF',
  'Post "https://192.0.2.1:6443/api/v1/nodes": EOF',
  'Get "https://192.0.2.1:6443/api/v1/namespaces/shop/configmaps/settings": EOF',
  'failed calling webhook "gate.example.test": Post "https://gate.policy.svc:443/?timeout=10s": EOF',
])('%j names no Secret, and stays', (line) => {
  expect(redactQuote(line)).toBe(line);
});

test('an incident that release 0.2.0 stored is shown without the name of a Secret', () => {
  const summary = 'It said: "Get /api/v1/namespaces/shop/secrets/hunter2: EOF".';
  const stored = { headline: summary, lead: { summary }, changes: [{ summary }], findings: [] };
  expect(JSON.stringify(upgradedIncident(stored))).not.toContain('hunter2');
});

test('an error line of 400 kB is read', async () => {
  const { inputs } = await report({
    log: [at('I', 'Serving securely on [::]:6443'), at('F', 'a'.repeat(400_000))],
  });
  expect(inputs[0].lines).toBe(2);
});

test("Cluster API's Secrets keep their purpose", () => {
  expect(redactProvisioning('failed to read secret: secrets "prod-ca" not found')).toBe(
    'failed to read secret: secrets "[redacted]-ca" not found',
  );
});
