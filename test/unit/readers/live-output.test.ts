import { expect, test } from 'vitest';
import { parseSamples } from '../../../src/parse/prometheus.ts';
import { mapNodeExporter, nodeMapping } from '../../../src/features/hosts/readers/node-exporter.ts';
import { readVitals } from '../../../src/features/hosts/readers/vitals.ts';
import { readIperfJson } from '../../../src/features/network/readers/iperf.ts';
import { readSockets } from '../../../src/features/network/readers/sockets.ts';
import { readPing } from '../../../src/parse/ping.ts';

test.each([
  [
    '200 packets transmitted, 199 received, 0% packet loss\nrtt min/avg/max/mdev = 0.1/0.2/0.9/0.05 ms',
    [200, 199, 0.2, 0.05],
  ],
  [
    '5 packets transmitted, 5 packets received, 0% packet loss\nround-trip min/avg/max = 0.1/0.3/0.4 ms',
    [5, 5, 0.3, null],
  ],
  ['9 packets transmitted, 0 received, +3 errors, 100% packet loss', [9, 0, null, null]],
])('ping: %s', (text, [sent, received, rttMs, jitterMs]) => {
  expect(readPing(text)).toMatchObject({ sent, received, rttMs, jitterMs });
});

test('iperf3 that was refused is an error, though it exits 0', () => {
  expect(readIperfJson({ end: {}, error: 'Connection refused' })).toEqual({ error: 'Connection refused' });
});

test('sockets are grouped by the remote address, mapped or not', () => {
  const text = `Recv-Q Send-Q Local Address:Port Peer Address:Port Process
0      0      [::ffff:192.0.2.1]:2380   [::ffff:192.0.2.2]:41000
\t cubic rto:204 rtt:1.5/0.2 bytes_retrans:90 segs_out:900 data_segs_out:500 retrans:1/23 dsack_dups:4 minrtt:0.01
0      0      [2001:db8::1]:41002   [2001:db8::3]:2380
\t cubic rto:204 rtt:0.2/0.1 segs_out:40
`;
  expect(Object.fromEntries(readSockets(text))).toEqual({
    '192.0.2.2': { '2380-41000': { segments: 500, retransmits: 19, rttMs: 1.5 } },
    '2001:db8::3': { '41002-2380': { segments: 0, retransmits: 0, rttMs: 0.2 } },
  });
});

test('a connection counts as unanswered once its first packet was sent again', () => {
  const text = `State    Recv-Q Send-Q Local Address:Port Peer Address:Port Process
SYN-SENT 0      1      192.0.2.1:41000    192.0.2.2:2380
\t cubic rto:2000 backoff:1 mss:524 segs_out:2 unacked:1 retrans:1/1 lost:1
SYN-SENT 0      1      192.0.2.1:41002    192.0.2.3:2380
\t cubic rto:1000 mss:524 segs_out:1 unacked:1
`;
  expect(Object.fromEntries(readSockets(text))).toEqual({
    '192.0.2.2': { '41000-2380': { segments: 0, retransmits: 0, rttMs: null, unanswered: true } },
    '192.0.2.3': {},
  });
});

test('a kernel without pressure or schedstat gives null, not zero', () => {
  const { memory, processes } = readVitals(`meminfo:MemTotal:  1000 kB
stat:btime 1000
7/comm:etcd
7/stat:7 (etcd) S 1 7 7 0 -1 0 11 0 42 0 5 5 0 0 20 0 9 0 250 1 1
7/task/7/schedstat:0 0 0
7/status:RssAnon:\t 10 kB
7/flag:--name=etcd1`);
  expect(memory).toEqual({
    totalBytes: 1_024_000,
    availableBytes: null,
    pressureSeconds: null,
    oomKills: null,
    majorFaults: null,
  });
  expect(processes).toMatchObject([
    {
      command: 'etcd',
      flags: { name: 'etcd1' },
      vitals: { startedAt: 1_002_500, majorFaults: 42, anonymousBytes: 10_240, waitSeconds: null },
    },
  ]);
});

test("node_exporter: the disk is the nearest mount above etcd's folder", () => {
  const page = ['/', '/var/lib', '/var/lib/et'].map(
    (mount, index) =>
      `node_filesystem_avail_bytes{mountpoint="${mount}"} ${index}\nnode_filesystem_size_bytes{mountpoint="${mount}"} 9\n`,
  );
  expect(mapNodeExporter(parseSamples(page.join(''), nodeMapping.families), '/var/lib/etcd').disk).toEqual({
    path: '/var/lib/etcd',
    freeBytes: 1,
    totalBytes: 9,
  });
});
