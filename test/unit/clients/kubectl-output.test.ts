import { expect, test } from 'vitest';
import { report } from '../analyze/support.ts';

const klog = (level, file, text) => `${level}0309 10:00:00.000000   4001 ${file}] ${text}`;
const discovery = (error) =>
  Array(5).fill(klog('E', 'memcache.go:265', `couldn't get current server API group list: ${error}`));
const unhandled = (error) =>
  discovery(error).map((line) =>
    line.replace(/(?<=\] ).*/, (text) => `"Unhandled Error" err=${JSON.stringify(text)}`),
  );
const response = (times) => [
  klog(
    'I',
    'round_trippers.go:632',
    '"Response" verb="GET" url="https://api.example.test:6443/api/v1/pods" status="200 OK" headers=<',
  ),
  '\tContent-Type: application/json',
  ` > ${times}`,
];
const noConfig =
  'Get "http://localhost:8080/api?timeout=32s": dial tcp [::1]:8080: connect: connection refused';
const refused =
  'The connection to the server localhost:8080 was refused - did you specify the right host or port?';
const lookup = 'dial tcp: lookup api.example.test on 127.0.0.53:53: no such host';
const proxy = 'proxyconnect tcp: dial tcp 192.0.2.8:3128: connect: connection refused';
const get = 'Get "https://api.example.test:6443/api?timeout=32s"';

test.each([
  [[refused], 'client-access-wrong', 'no kubeconfig'],
  [[...discovery(noConfig), refused], 'client-access-wrong', 'no kubeconfig'],
  [[...unhandled(noConfig), refused], 'client-access-wrong', 'no kubeconfig'],
  [
    [
      'Error from server (Forbidden): nodes is forbidden: User "ana" cannot list resource "nodes" in API group "" at the cluster scope',
    ],
    'client-access-wrong',
    'ana may not list nodes',
  ],
  [['error: You must be logged in to the server (Unauthorized)'], 'client-access-wrong', 'credentials'],
  [[`Unable to connect to the server: ${lookup}`], 'client-dns-or-proxy', 'api.example.test in DNS'],
  [
    [...unhandled(`${get}: ${lookup}`), `Unable to connect to the server: ${lookup}`],
    'client-dns-or-proxy',
    'DNS',
  ],
  [
    [...discovery(`${get}: ${proxy}`), `Unable to connect to the server: ${proxy}`],
    'client-dns-or-proxy',
    'proxy 192.0.2.8:3128',
  ],
  [
    ['Unable to connect to the server: proxyconnect tcp: dial tcp: lookup gate.example.test: no such host'],
    'client-dns-or-proxy',
    'proxy gate.example.test',
  ],
  [
    response('milliseconds=4030 dnsLookupMilliseconds=4000 dialMilliseconds=1 tlsHandshakeMilliseconds=9'),
    'client-connection-slow',
    '4 s on the DNS',
  ],
  [
    response('milliseconds=3030 dnsLookupMilliseconds=2 dialMilliseconds=3000 tlsHandshakeMilliseconds=9'),
    'client-connection-slow',
    '3 s on opening',
  ],
  [
    response('milliseconds=6000 getConnectionMilliseconds=0 serverProcessingMilliseconds=5990'),
    'apiserver-slow',
    'took 6 s',
  ],
])("kubectl's output %#: %j", async (lines, id, words) => {
  const { findings, headline } = await report({ paste: lines });
  expect(findings.map((finding) => finding.id)).toEqual([id]);
  expect(headline).toContain(words);
});

test('a kubelet that cannot reach an API server without TLS says so', async () => {
  const failure =
    'Failed to list *v1.Pod: Get http://192.0.2.1:8080/api/v1/pods: dial tcp 192.0.2.1:8080: no route to host';
  const log = Array(9).fill(`Mar 09 10:00:00 oak-1 kubelet[7]: ${klog('E', 'reflector.go:1', failure)}`);
  expect((await report({ log })).headline).toContain('cannot reach the API server at 192.0.2.1:8080');
});

test.each([
  [response('milliseconds=30 dnsLookupMilliseconds=4 dialMilliseconds=1 tlsHandshakeMilliseconds=9')],
  [['Error from server (Forbidden): pods "web" is forbidden: exceeded quota: small, requested: cpu=2']],
  [['Mar 09 10:00:00 oak-1 kubelet[7]: ' + klog('E', 'pull.go:1', `"PullImage failed" err="${proxy}"`)]],
])("%j is no fault of kubectl's access", async (lines) => {
  const { findings } = await report({ paste: lines });
  expect(findings.filter(({ id }) => id.startsWith('client-'))).toEqual([]);
});
