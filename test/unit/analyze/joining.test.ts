import { describe, expect, test } from 'vitest';
import { minute, slow, start, zap } from './etcd-lines.ts';
import { folder, read, report, said, sample, states } from './support.ts';

describe('joining', () => {
  const status = sample('status-3.5-table.txt');

  test('a log that names no member is pinned on none, and is not listed as a fourth', async () => {
    const result = await report({ status, 'etcd.log': slow(9) });
    expect(result.members.map(({ slowRequests }) => slowRequests)).toEqual([null, null, null]);
    expect([result.slowRequests.count, said(result)]).toEqual([9, ['etcd-slow-requests etcd.log symptom']]);
  });

  test('names and addresses stay apart until a file ties them', async () => {
    const hosts = async (files: object) =>
      (await read({ status, free: sample('free.txt'), ...files })).topology.hosts.map(
        ({ name, address }) => `${name} ${address}`,
      );
    expect(await hosts({})).toHaveLength(5);
    expect((await read({ status, free: sample('free.txt') })).uses[0].notes[0]).toContain(
      'kubectl get nodes -o wide',
    );
    expect(await hosts({ pods: sample('pods.txt') })).toEqual([
      'master-01 192.0.2.11',
      'master-02 192.0.2.12',
      'null 192.0.2.13',
    ]);
  });

  test("a file's name counts only if it holds exactly one known master's", async () => {
    const subjects = async (name: string) =>
      (await read({ pods: sample('pods.txt'), [name]: sample('free.txt').split('\n').slice(1, 4) })).all(
        'host-memory',
      )[0].subject;
    expect(await subjects('out/master-02/free.txt')).toBe('192.0.2.12');
    for (const name of ['master-020.txt', 'master-01-or-master-02.txt'])
      expect(await subjects(name)).toBe(name);
  });

  test("one journal of several hosts gives each its own, and a rotated log stays one member's", async () => {
    const journal = slow(4).map((line, index) => `Mar  9 10:00:00 m${index % 2} etcd[1]: ${line}`);
    expect((await read({ journal })).topology.members.map(({ name }) => name)).toEqual(['m0', 'm1']);
    expect(
      (await report({ 'etcd.log': slow(4, start + minute), 'etcd.log.1': slow(4) })).members,
    ).toMatchObject([{ slowRequests: 8 }]);
  });

  test.each([
    ['/var/log/pods/kube-system_etcd-m1_0a1b/etcd/0.log', '', 'm1'],
    ['/var/log/containers/etcd-m1_kube-system_etcd-0a1b.log', '', 'm1'],
    ['paste', 'root@m2:~# kubectl logs -n kube-system pod/etcd-m1 --tail=50', 'm1'],
    ['paste', 'root@m2:~# journalctl -u etcd -o cat', 'm2'],
    ['paste', 'root@m2:~# cat /backup/etcd-old/etcd-m1.log', null],
  ])('the host of a log in %s after %j', async (name, prompt, host) => {
    expect((await report({ [name]: [prompt, ...slow(1)] })).members).toMatchObject([{ host }]);
  });

  test('kubectl get nodes -o wide ties names to addresses', async () => {
    const nodes = [
      'NAME   STATUS   ROLES   AGE   VERSION   INTERNAL-IP',
      'master-02   Ready   control-plane   9d   v1.30.3   192.0.2.12   <none>',
    ];
    expect((await report({ status, nodes })).members.map(({ host }) => host)).toEqual([
      null,
      'master-02',
      null,
    ]);
  });

  test("a worker's memory is left out, and two domains' node1 stay apart", async () => {
    const free = (host: string) => [`== ${host} ==`, 'Mem: 7680 7000 100 1 500 100'];
    const { findings, inputs } = await report({ ...folder('reference'), free: free('worker-1') });
    expect([findings.some(({ subject }) => subject === 'worker-1'), inputs!.at(-1)!.notes]).toEqual([
      false,
      [expect.stringContaining('left out')],
    ]);
    expect(
      (await read({ free: [...free('node1.east'), ...free('node1.west')] })).topology.hosts,
    ).toHaveLength(2);
  });

  test('a table after the JSON does not hide the size in use', async () => {
    expect((await report({ json: sample('status-3.5-json.txt'), status })).members[0]).toMatchObject({
      dbSizeBytes: 28_672,
      dbSizeInUseBytes: 24_576,
    });
  });

  test("one master's free memory does not clear the others", async () => {
    expect(states(await report({ free: sample('free.txt').split('\n').slice(0, 4) })).memory).toBe(
      'inconclusive',
    );
  });

  test("a kubelet's unknown service becomes inotify with containerd's log", async () => {
    const kubelet = [
      'E0309 10:00:05.000000     812 run.go:74] "command failed" err="failed to run Kubelet: validate service connection: rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService"',
    ];
    const containerd = [
      'time="2026-03-09T10:00:00.000000000Z" level=warning msg="failed to load plugin io.containerd.grpc.v1.cri" error="failed to create CRI service: failed to create cni conf monitor for default: failed to create fsnotify watcher: too many open files"',
    ];
    const alone = await report({ kubelet });
    expect(alone).toMatchObject({
      suspects: [],
      findings: [{ id: 'node-cri-unavailable', next: expect.stringContaining('containerd') }],
    });
    expect((await report({ kubelet, containerd })).findings[0].id).toBe('node-inotify-exhausted');
  });
});

describe('two clusters', () => {
  const [table, json] = [sample('status-3.5-table.txt'), sample('status-3.5-json.txt')];
  /** The samples' own. */
  const clusterId = 6684906773598026408n.toString(16);
  const log = (id: string) => [
    zap(start, 'info', 'etcdserver/server.go:2140', 'published local member to cluster through raft', {
      'local-member-id': 'ba165d0a0fb22e42',
      'cluster-id': id,
    }),
  ];
  const otherTable = table.replace(/\| [\da-f](?=[\da-f]{15} )/g, '| 1');
  const faultLog = (fault: string) => folder(`faults/${fault}`)['master-1.log.gz'];

  test.each([
    ['a JSON and a text log', { a: faultLog('healthy-3.5'), b: faultLog('healthy-3.4') }],
    ['a status as JSON and a log', { a: json, b: log('cdf818194e3a8c32') }],
    ['a status as fields and a log', { a: sample('status-3.5-fields.txt'), b: log('cdf818194e3a8c32') }],
    [
      'a member list and a log',
      {
        a: [
          '{"header":{"cluster_id":6684906773598026408},"members":[{"ID":7,"peerURLs":["http://m1:2380"]}]}',
        ],
        b: log('cdf818194e3a8c32'),
      },
    ],
  ])('are refused by their IDs in %s', async (_, files) => {
    await expect(report(files)).rejects.toThrow(/not of one etcd cluster: [ab]:\d+ has the cluster ID/);
  });

  test('are refused by tables that share no member, also in one paste', async () => {
    await expect(report({ a: table, b: otherTable })).rejects.toThrow('a:4 and b:4 have no member in common');
    await expect(report({ a: table + otherTable })).rejects.toThrow('a:4 and a:11 have no member in common');
  });

  test.each([
    ['a decimal and a hex ID', { json, log: log(clusterId) }, 3],
    ['a log that spans a restore', { json, log: [...log('cdf818194e3a8c32'), ...log(clusterId)] }, 3],
    ['an ID that jq has rounded', { json: [JSON.stringify(JSON.parse(json))], log: log(clusterId) }, 4],
    ['tables from before and after a replacement', { table, later: table.replace('| ba16', '| 1a16') }, 4],
  ])('are not seen in %s', async (_, files, members) => {
    expect((await read(files)).topology.members).toHaveLength(members);
  });
});
