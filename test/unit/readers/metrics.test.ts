import fc from 'fast-check';
import { expect, test } from 'vitest';
import { etcdFamilies, mapEtcdMetrics } from '../../../src/features/etcd/readers/metrics.ts';
import { mapNodeExporter } from '../../../src/features/hosts/readers/node-exporter.ts';
import { objectsMapping } from '../../../src/features/apiserver/readers/metrics.ts';
import { Metrics, parseSample, parseSamples, SampleParser } from '../../../src/parse/prometheus.ts';

const page = String.raw`# HELP took_seconds How long.
took_seconds_bucket{verb="GET",le="0.1"} 1
took_seconds_bucket{verb="GET",le="2"} 3
took_seconds_bucket{verb="GET",le="+Inf"} 4
took_seconds_sum{verb="GET"} 7
took_seconds_count{verb="GET"} 4
took_seconds_bucket{verb="LIST",le="0.1"} 10
took_seconds_bucket{verb="LIST",le="2"} 30
took_seconds_sum{verb="LIST"} 0.5
took_seconds_count{verb="LIST"} 30
took_seconds_total 99
not_took_seconds 99
up 1`;

test.each([
  ['up 1', {}, 1],
  ['up{a="1", b="x y",} 2.5e+03 1700000000000', { a: '1', b: 'x y' }, 2500],
  [String.raw`up{a="\"} 5\\",b="x\ny"} -1` + '\r', { a: '"} 5\\', b: 'x\ny' }, -1],
])('the line %j', (line, labels, value) => {
  expect(parseSample(line)).toEqual({ name: 'up', labels, value });
});

test('only the wanted families are kept, wherever the chunks and lines end', () => {
  const whole = parseSamples(page, ['took_seconds', 'up']);
  expect([whole.length, whole.some(({ value }) => value === 99)]).toEqual([10, false]);
  const property = fc.property(
    fc.integer({ min: 1, max: 200 }),
    fc.constantFrom('\n', '\r\n'),
    (size, end) => {
      const text = page.replaceAll('\n', end);
      const parser = new SampleParser(['took_seconds', 'up']);
      for (let at = 0; at < text.length; at += size) parser.write(text.slice(at, at + size));
      expect(parser.end()).toEqual(whole);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('sums and buckets go by label', () => {
  const metrics = new Metrics(parseSamples(page, ['took_seconds']));
  expect(metrics.sumBy('took_seconds_count', 'verb')).toEqual({ GET: 4, LIST: 30 });
  expect(metrics.histogram('took_seconds')).toEqual({
    count: 34,
    sum: 7.5,
    buckets: [
      [0.1, 11],
      [2, 33],
    ],
  });
  expect(metrics.histogram('took_seconds', { verb: 'GET' })).toEqual({
    count: 4,
    sum: 7,
    buckets: [
      [0.1, 1],
      [2, 3],
    ],
  });
  expect(metrics.histogram('took_seconds', { verb: 'PUT' })).toBeNull();
});

test('a garbled metric is absent', () => {
  const text =
    'etcd_mvcc_db_total_size_in_bytes 2.1e+08\netcd_server_slow_apply_total NaN\netcd_server_quota_backend_bytes 2x';
  const metrics = mapEtcdMetrics(parseSamples(text, etcdFamilies));
  expect(metrics).toMatchObject({ dbSizeBytes: 210e6, slowRequests: null, quotaBytes: null, fsync: null });
});

test.each([
  'apiserver_storage_objects{resource="jobs.batch"} 7\napiserver_storage_objects{resource="pods"} -1',
  'apiserver_storage_objects{resource="jobs.batch"} 7\napiserver_resource_objects{group="batch",resource="jobs"} 7',
])('objects are counted once, under either name', (text) => {
  expect(objectsMapping.map(parseSamples(text, objectsMapping.families))).toEqual({
    'object-counts': { 'jobs.batch': 7 },
  });
});

test("a query's samples, with labels of its own, map as a scrape's do", () => {
  const sample = (cpu: string, mode: string, value: number) => ({
    name: 'node_cpu_seconds_total',
    labels: { cpu, mode, job: 'node', instance: '192.0.2.1:9100' },
    value,
  });
  const samples = [
    sample('0', 'steal', 1),
    sample('1', 'steal', 2),
    sample('0', 'idle', 7),
    sample('1', 'idle', NaN),
  ];
  expect(mapNodeExporter(samples, undefined).cpu).toMatchObject({
    cores: 2,
    stealSeconds: 3,
    totalSeconds: 10,
  });
});

const typed = String.raw`# HELP other_seconds Not wanted.
# TYPE other_seconds histogram
other_seconds_bucket{note="# TYPE up gauge",le="1"} 99
other_seconds_count 99
# TYPE took_seconds histogram
took_seconds_bucket{role="1",le="0.1"} 99
took_seconds_bucket{role="é#",le="1.0"} 3
took_seconds_bucket{le="1",role="5"} 4
took_seconds_sum{role="} 1"} 7 1700000000000
# TYPE size_bytes histogram
size_bytes_bucket{le="1"} 99
size_bytes_sum 5
# TYPE last gauge
last 99
up 1
`;

test('a page with TYPE comments gives the same in pieces of any size, also when its series are known', () => {
  const bytes = Buffer.from(typed);
  for (let size = 1; size <= bytes.length; size++) {
    const parser = new SampleParser(['took_seconds', 'size_bytes_sum', 'up'], { took_seconds: [1] });
    for (let at = 0; at < bytes.length; at += size) parser.write(bytes.subarray(at, at + size));
    expect(parser.end().map(({ labels, value }) => [labels.role, value])).toEqual([
      ['é#', 3],
      ['5', 4],
      ['} 1', 7],
      [undefined, 5],
      [undefined, 1],
    ]);
  }
});

test('a series that is known takes its value from the new page', () => {
  const valuesOf = (value) => parseSamples(`up{a="1"} ${value}`, ['up']).map((it) => it.value);
  expect(['1', '2e3', '', '0x10', 'NaN', '4 17'].map(valuesOf)).toEqual([[1], [2000], [], [], [], [4]]);
});
