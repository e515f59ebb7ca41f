import { sum } from '../../../core/numbers.ts';
import type { Value } from '../../../core/observation.ts';
import { kernelSamples, ticksPerSecond } from './kernel.ts';
import { mapNodeExporter, type HostPage } from './node-exporter.ts';

export interface HostProcess {
  command: string;
  /** The few flags that tell one instance from another, from its command line or its environment. */
  flags: Record<string, string>;
  /** Its systemd unit, if that is etcd or etcd-events. */
  unit: string | undefined;
  vitals: Value<'etcd-process'>;
}

export interface Vitals extends HostPage {
  processes: HostProcess[];
  /** Root sees all. Others see no environment, and with hidepid only their own processes. */
  sees?: string | undefined;
}

function figure(text: string, pattern: RegExp, scale = 1): number | null {
  const value = Number(pattern.exec(text)?.groups?.value);
  return Number.isFinite(value) ? value * scale : null;
}

type Quota = NonNullable<Value<'etcd-process'>['quota']>;

/** cgroup v2 has both numbers in cpu.max. The verb prints neither version's word for no limit. */
function quotaOf(output: string, group: string): Quota[] {
  const lines = output.split('\n').filter((line) => line.startsWith(`${group}/cpu.`));
  const text = lines.map((line) => line.slice(group.length + 1)).join('\n');
  const quota = figure(text, /^cpu\.(?:max|cfs_quota_us):(?<value>\d+)/m);
  const period = figure(text, /^cpu\.(?:max:\d+ |cfs_period_us:)(?<value>\d+)/m);
  if (!quota || !period) return [];
  const count = (name: string): number => figure(text, new RegExp(`:nr_${name} (?<value>\\d+)`)) ?? 0;
  return [{ cores: quota / period, periods: count('periods'), throttled: count('throttled') }];
}

function readProcess(text: string, bootedAt: number | null, output: string): HostProcess {
  // Counted from the third field, since the command before it may hold spaces.
  const stat = /^stat:.*\) (?<fields>.*)/m.exec(text)?.groups?.fields?.split(' ').map(Number) ?? [];
  const [majorFaults = null, startTicks] = [stat[9], stat[19]];
  const threads = [...text.matchAll(/^task\/\d+\/schedstat:(?<run>\d+) (?<wait>\d+)/gm)];
  const seconds = (column: 'run' | 'wait'): number | null =>
    sum(threads.map((thread) => Number(thread.groups?.[column]))) / 1e9 || null;
  const flags = [...text.matchAll(/^(?:flag:--|env:ETCD_)(?<name>[\w-]+)[= ](?<value>.*)/gm)].map(
    ({ groups: { name = '', value = '' } = {} }) => [name.toLowerCase().replace('_', '-'), value] as const,
  );
  const [quota] = (text.match(/(?<=^cpu-group:).+/gm) ?? [])
    .flatMap((group) => quotaOf(output, group))
    .sort((a, b) => a.cores - b.cores);
  return {
    command: /(?<=^comm:).*/m.exec(text)?.[0] ?? '',
    flags: Object.fromEntries(flags),
    unit: /^cgroup:.*\/(?<unit>[\w-]+)\.service$/m.exec(text)?.groups?.unit,
    vitals: {
      startedAt: bootedAt === null || !startTicks ? null : bootedAt + (startTicks / ticksPerSecond) * 1000,
      residentBytes: figure(text, /^status:VmRSS:\s+(?<value>\d+)/m, 1024),
      anonymousBytes: figure(text, /^status:RssAnon:\s+(?<value>\d+)/m, 1024),
      fileBytes: figure(text, /^status:RssFile:\s+(?<value>\d+)/m, 1024),
      majorFaults,
      runSeconds: seconds('run'),
      waitSeconds: seconds('wait'),
      ...(quota && { quota }),
    },
  };
}

/** The output of the `vitals` verb: lines of /proc, each after its file's name. */
export function readVitals(text: string): Vitals {
  const byPid = new Map<string, string>();
  for (const { groups: { pid = '', line = '' } = {} } of text.matchAll(/^(?<pid>\d+)\/(?<line>.*)/gm)) {
    byPid.set(pid, `${byPid.get(pid) ?? ''}${line}\n`);
  }
  const page = mapNodeExporter(kernelSamples(text));
  const bootedAt = figure(text, /^stat:btime (?<value>\d+)/m, 1000);
  return {
    ...page,
    hostname: /(?<=^sys\/kernel\/hostname:).+/m.exec(text)?.[0] ?? null,
    cpu: { ...page.cpu, cores: text.match(/^stat:cpu\d/gm)?.length ?? null },
    processes: [...byPid.values()].map((lines) => readProcess(lines, bootedAt, text)),
    sees: /(?<=^sees:).+/m.exec(text)?.[0],
  };
}

/** `df -Pk`. */
export function readDiskFree(text: string, path: string): Value<'host-disk'> | null {
  const { total, free } = / (?<total>\d+) +\d+ +(?<free>\d+) +\d+% /.exec(text)?.groups ?? {};
  return total && free ? { path, totalBytes: Number(total) * 1024, freeBytes: Number(free) * 1024 } : null;
}
