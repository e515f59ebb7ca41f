// Lines in the shapes that etcd writes, for tests and the benchmark.

export const start = Date.UTC(2026, 2, 9, 10);

const stamp = (at: number) => new Date(at).toISOString().replace('Z', '417Z');

export function zap(at: number, level: string, caller: string, msg: string, fields: object = {}): string {
  return JSON.stringify({ level, ts: stamp(at), caller, msg, ...fields });
}

export function capnslog(at: number, source: string, message: string): string {
  return `${stamp(at).replace('T', ' ').slice(0, -1)} W | ${source}: ${message}`;
}

export interface Read {
  key?: string;
  options?: string;
  keys?: number;
  bytes?: number;
}

const readOf = ({
  key = '/registry/leases/kube-system/kube-scheduler',
  options = '',
  keys = 1,
  bytes = 480,
}: Read) => ({
  request: `key:"${key}" ${options}`,
  response: `range_response_count:${keys} size:${bytes}`,
});

export function slowRead(at: number, ms: number, read: Read = {}): string {
  const fields = {
    took: `${ms}ms`,
    'expected-duration': '100ms',
    prefix: 'read-only range ',
    ...readOf(read),
  };
  return zap(at, 'warn', 'etcdserver/util.go:170', 'apply request took too long', fields);
}

export function slowReadText(at: number, ms: number, read: Read = {}): string {
  const [request, response] = Object.values(readOf(read)).map((text) => JSON.stringify(text));
  return capnslog(
    at,
    'etcdserver',
    `read-only range request ${request} with result ${response} took too long (${ms}ms) to execute`,
  );
}

export function slowWrite(
  at: number,
  ms: number,
  key = '/registry/secrets/prod/db-password',
  operation = 'put',
): string {
  const request = `header:<ID:7587873 username:"kube-apiserver-etcd-client" auth_revision:1 > txn:<compare:<target:MOD key:"${key}" mod_revision:90 > success:<request_${operation}:<key:"${key}" value_size:412 >> failure:<request_range:<key:"${key}" > >>`;
  const fields = { took: `${ms}ms`, 'expected-duration': '100ms', prefix: '', request, response: 'size:20' };
  return zap(at, 'warn', 'etcdserver/util.go:170', 'apply request took too long', fields);
}

export function trace(at: number, ms: number, raftMs: number, operation = 'range'): string {
  const steps = [
    `trace[171] 'agreement among raft nodes before linearized reading'  (duration: ${raftMs}ms)`,
    `trace[171] 'range keys from bolt db'  (duration: ${(ms - raftMs).toFixed(3)}ms)`,
  ];
  const detail =
    '{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:1; response_revision:90210; }';
  const fields = {
    detail,
    duration: `${ms}ms`,
    start: stamp(Math.round(at - ms)),
    end: stamp(at),
    steps,
    step_count: 2,
  };
  return zap(at, 'info', 'traceutil/trace.go:171', `trace[171] ${operation}`, fields);
}

export function requestStats(at: number, ms: number): string {
  return zap(at, 'warn', 'v3rpc/interceptor.go:197', 'request stats', {
    'start time': stamp(Math.round(at - ms)),
    'time spent': `${ms}ms`,
    remote: '127.0.0.1:41822',
    'response type': '/etcdserverpb.KV/Range',
    'request count': 0,
    'request size': 45,
    'response count': 1,
    'response size': 503,
    'request content': 'key:"/registry/leases/kube-system/kube-scheduler" ',
  });
}

export const slowSync = (at: number, took: string) =>
  zap(at, 'warn', 'wal/wal.go:805', 'slow fdatasync', { took, 'expected-duration': '1s' });

export const compaction = (at: number) =>
  zap(at, 'info', 'mvcc/kvstore_compaction.go:68', 'finished scheduled compaction', {
    'compact-revision': 90210,
    took: '412.7ms',
    hash: 19,
  });

export const raft = (at: number, msg: string) => zap(at, 'info', 'etcdserver/zap_raft.go:77', msg);

export const starting = (at: number) =>
  zap(at, 'info', 'embed/etcd.go:308', 'starting an etcd server', { 'etcd-version': '3.5.15' });

export const minute = 60_000;

export const slow = (count: number, from = start, gapMs = 5000) =>
  Array.from({ length: count }, (_, index) => slowRead(from + index * gapMs, 150));
