import type { Value } from '../observations/observation.ts';

export interface HostProcess {
  command: string;
  /** The few flags that tell one instance from another. */
  flags: Record<string, string>;
  vitals: Value<'etcd-process'>;
}

export interface Vitals {
  hostname: string | null;
  clockMs: number | null;
  memory: Value<'host-memory'> | null;
  cpu: Value<'host-cpu'>;
  processes: HostProcess[];
}

/** USER_HZ is 100 on every architecture that Kubernetes runs on. */
const ticksPerSecond = 100;

function figure(text: string, pattern: RegExp, scale = 1): number | null {
  const value = Number(pattern.exec(text)?.[1]);
  return Number.isFinite(value) ? value * scale : null;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function readProcess(text: string, bootedAt: number | null): HostProcess {
  // Counted from the third field, since the command before it may hold spaces.
  const stat = /^stat:.*\) (.*)/m.exec(text)?.[1]?.split(' ').map(Number) ?? [];
  const [majorFaults = null, startTicks] = [stat[9], stat[19]];
  const threads = [...text.matchAll(/^task\/\d+\/schedstat:(\d+) (\d+)/gm)];
  const seconds = (column: number): number | null =>
    sum(threads.map((thread) => Number(thread[column]))) / 1e9 || null;
  const flags = [...text.matchAll(/^flag:--([\w-]+)[= ](.*)/gm)];
  return {
    command: /^comm:(.*)/m.exec(text)?.[1] ?? '',
    flags: Object.fromEntries(flags.map(([, name = '', value = '']) => [name, value])),
    vitals: {
      startedAt: bootedAt === null || !startTicks ? null : bootedAt + (startTicks / ticksPerSecond) * 1000,
      residentBytes: figure(text, /^status:VmRSS:\s+(\d+)/m, 1024),
      anonymousBytes: figure(text, /^status:RssAnon:\s+(\d+)/m, 1024),
      fileBytes: figure(text, /^status:RssFile:\s+(\d+)/m, 1024),
      majorFaults,
      runSeconds: seconds(1),
      waitSeconds: seconds(2),
    },
  };
}

/** The output of the `vitals` verb: lines of /proc, each after its file's name. */
export function readVitals(text: string): Vitals {
  const byPid = new Map<string, string>();
  for (const [, pid = '', line = ''] of text.matchAll(/^(\d+)\/(.*)/gm)) {
    byPid.set(pid, `${byPid.get(pid) ?? ''}${line}\n`);
  }
  // user, nice, system, idle, iowait, irq, softirq, steal; the guest columns are part of user.
  const ticks = /^stat:cpu +(.*)/m.exec(text)?.[1]?.split(' ').slice(0, 8).map(Number);
  const totalBytes = figure(text, /^meminfo:MemTotal:\s+(\d+)/m, 1024);
  const bootedAt = figure(text, /^stat:btime (\d+)/m, 1000);
  return {
    hostname: /^sys\/kernel\/hostname:(.+)/m.exec(text)?.[1] ?? null,
    clockMs: figure(text, /^clock:(\d+\.\d+)$/m, 1000),
    memory: totalBytes
      ? {
          totalBytes,
          availableBytes: figure(text, /^meminfo:MemAvailable:\s+(\d+)/m, 1024),
          pressureSeconds: figure(text, /^pressure\/memory:some .* total=(\d+)/m, 1e-6),
          oomKills: figure(text, /^vmstat:oom_kill (\d+)/m),
          majorFaults: figure(text, /^vmstat:pgmajfault (\d+)/m),
        }
      : null,
    cpu: {
      cores: text.match(/^stat:cpu\d/gm)?.length ?? null,
      pressureSeconds: figure(text, /^pressure\/cpu:some .* total=(\d+)/m, 1e-6),
      stealSeconds: ticks?.[7] === undefined ? null : ticks[7] / ticksPerSecond,
      totalSeconds: ticks ? sum(ticks) / ticksPerSecond : null,
    },
    processes: [...byPid.values()].map((lines) => readProcess(lines, bootedAt)),
  };
}

/** `df -Pk`. */
export function readDiskFree(text: string, path: string): Value<'host-disk'> | null {
  const [, total, free] = / (\d+) +\d+ +(\d+) +\d+% /.exec(text) ?? [];
  return total && free ? { path, totalBytes: Number(total) * 1024, freeBytes: Number(free) * 1024 } : null;
}
