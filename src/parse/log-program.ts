import type { LogEntry } from './log-entry.ts';
import type { Block, Line } from './reader.ts';

export interface Writer {
  program?: string | undefined;
  /** From a static pod's name. */
  host?: string | undefined;
}

const staticPod =
  /(?<program>kube-(?:apiserver|controller-manager|scheduler))(?:-(?<host>[a-z\d][a-z\d.-]*?)(?:-previous)?(?:\.log|\.txt)?(?=[\s_/]|$))?/;

/** Source files that only one program has. */
const callers: [string, RegExp][] = [
  [
    'kube-apiserver',
    /^(?:httplog|writers|dispatcher|available_controller|remote_available_controller|storage_\w+|apf_\w+|cacher|handler_proxy|genericapiserver|finisher|wrap|hooks)\.go/,
  ],
  [
    'kube-controller-manager',
    /^(?:controllermanager|garbagecollector|node_lifecycle_controller|replica_set|resource_quota_\w+|namespace_controller)\.go/,
  ],
  ['kube-scheduler', /^(?:schedule_one|scheduler)\.go/],
  ['kubectl', /^(?:loader|memcache|cached_discovery)\.go/],
];

const byBlock = new WeakMap<Block, Writer>();

function ofBlock({ command, file }: Block): Writer {
  const pod = staticPod.exec(command ?? '')?.groups;
  if (pod) return pod;
  if (/^(?:\S+ )?(?:kubectl|k|oc) (?!.*\blogs\b)/.test(command ?? '')) return { program: 'kubectl' };
  const { program, host } = staticPod.exec(file)?.groups ?? {};
  // In `kube-apiserver-old.log` the rest is not a host.
  return { program, host: file.includes('kube-system') ? host : undefined };
}

/** Who wrote a line, by its unit, the command or the file's path, or else its source file. */
export function writerOf({ unit, block }: Line, entry: LogEntry | null): Writer {
  const byUnit =
    unit === null ? undefined : (staticPod.exec(unit) ?? /^(?<program>k3s|rke2)/.exec(unit))?.groups;
  if (byUnit) return byUnit;
  const writer = byBlock.get(block) ?? ofBlock(block);
  byBlock.set(block, writer);
  const caller = entry?.caller?.replace(/.*\//, '') ?? '';
  return writer.program ? writer : { program: callers.find(([, files]) => files.test(caller))?.[0] };
}
