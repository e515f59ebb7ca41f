import { expect, test } from 'vitest';
import { read, report, said } from './support.ts';

const exporter = (name: string, availableBytes: number) => [
  'node_cpu_seconds_total{cpu="0",mode="idle"} 5',
  `node_memory_MemAvailable_bytes ${availableBytes}`,
  'node_memory_MemTotal_bytes 8e+09',
  `node_uname_info{machine="x86_64",nodename="${name}"} 1`,
];

test.each([
  [1e8, ['master-memory-low cp-1']],
  [6e9, []],
])("node_exporter's page with %d bytes available", async (availableBytes, expected) => {
  const found = said(await report({ 'metrics.txt': exporter('cp-1', availableBytes) }));
  expect(found.map((line) => line.replace(/ \w+$/, ''))).toEqual(expected);
});

test('two hosts in one paste stay apart', async () => {
  const { all } = await read({ 'metrics.txt': [...exporter('cp-1', 1e8), ...exporter('cp-2', 6e9)] });
  expect(all('host-memory').map(({ subject, value }) => [subject, value.availableBytes])).toEqual([
    ['cp-1', 1e8],
    ['cp-2', 6e9],
  ]);
});

test("an API server's page gives object counts, and neither a member nor a master", async () => {
  const { topology, values } = await read({
    'metrics.txt': [
      '# TYPE apiserver_storage_objects gauge',
      'apiserver_storage_objects{resource="events"} 90000',
      'etcd_request_duration_seconds_count{operation="get",type="/registry/pods"} 4',
      'process_start_time_seconds 1.7e+09',
    ],
  });
  expect([values('object-counts'), topology.members, topology.hosts]).toEqual([[{ events: 90_000 }], [], []]);
});
