import { report, type Files } from './support.ts';

export const stamp = (second: number) => new Date(Date.UTC(2023, 2, 7, 8, 0, second)).toISOString();
export const klog = (second: number, level: string, file: string, text: string) =>
  `${level}0307 ${stamp(second).slice(11, 23)}000       1 ${file}.go:77] ${text}`;
export const zap = (second: number, msg: string, fields = {}, level = 'info') =>
  JSON.stringify({ level, ts: stamp(second), caller: 'etcdserver/server.go:77', msg, ...fields });
export const journal = (second: number, unit: string, text: string, host = 'm7') =>
  `Mar 07 ${stamp(second).slice(11, 19)} ${host} ${unit}[61]: ${text}`;
export const every = (from: number, to: number, line: (second: number) => string, step = 10) =>
  Array.from({ length: (to - from) / step + 1 }, (_, index) => line(from + index * step));
export const pod = (name: string, host = 'm7', run = 0) =>
  `pods/kube-system_${name}-${host}_${'5a'.repeat(16)}/${name}/${run}.log`;

export const podError = (second: number, text: string) =>
  journal(second, 'kubelet', klog(second, 'E', 'pod_workers', text));
export const compacted = (second: number) => zap(second, 'finished scheduled compaction');
export const etcdRun = (second: number) => [
  zap(second, 'starting an etcd server'),
  zap(second + 2, 'ready to serve client requests'),
];
export const serverStarts = (second: number) =>
  klog(second, 'I', 'options', 'external host was not specified');
export const serves = (second: number) =>
  klog(second, 'I', 'controller', 'quota admission added evaluator for: pods');
export const noEtcd = (second: number) =>
  klog(
    second,
    'W',
    'logging',
    'grpc: failed to connect: dial tcp 192.0.2.5:2379: connect: connection refused',
  );
export const noServer = (second: number) =>
  klog(
    second,
    'E',
    'reflector',
    'Get "https://192.0.2.1:443/api/v1/pods": dial tcp 192.0.2.1:443: i/o timeout',
  );

export async function judged(files: Files) {
  const { status, findings } = await report(files);
  const raised = findings.filter(({ severity }) => severity !== 'info');
  return [status, ...raised.map(({ id, ended }) => (ended ? `${id} over` : id))].join(', ');
}
