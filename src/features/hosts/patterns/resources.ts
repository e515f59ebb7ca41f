import { anyProgram, loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';
import { sum } from '../../../core/numbers.ts';

const outOfMemory = ['out of memory: Kill', 'Killed process'];
const killed = /process \d+ \((?<group>etcd|k3s-server|k3s|rke2)\)/;
/** A row of `kubectl top nodes`. */
const fullNode = /^(?<subject>[\w.-]+) +\d+m +\d+% +\d+Mi +(?<share>9[5-9]%|1\d\d%)$/;
/** By the head of `top`, or a row of `iostat -c`. Both give the share that waits for I/O, which is not work. */
function isCpuUsedUp(text: string): boolean {
  const { idle, wait } =
    (
      /^%?Cpu\(s\):.*?(?<![\d.])(?<idle>[\d.]+)[ %]id, *(?<wait>[\d.]+)/.exec(text) ??
      /^ *(?:\d+\.\d\d +){3}(?<wait>\d+\.\d\d) +\d+\.\d\d +(?<idle>\d+\.\d\d)$/.exec(text)
    )?.groups ?? {};
  const total = text.includes('Cpu') ? 100 : sum(text.trim().split(/ +/).map(Number));
  return Number(idle) + Number(wait) < 5 && Math.abs(total - 100) < 1;
}

export const resourcePatterns: LogPattern[] = loggedBy(
  ['kernel'],
  [
    {
      name: 'disk-full',
      from: anyProgram,
      says: ['no space left on device', 'database or disk is full'],
      and: ['etcd', '/wal', '/snap/db', '/server/db', 'database or disk'],
      unless: ['inotify'],
      finding: 'master-disk-full',
      weight: 'critical',
      quietSeconds: 600,
      summary: "The datastore's disk[ on {host}] is full.",
      next: 'Free space on that file system, without deleting anything in the data folder.',
    },
    {
      name: 'apiserver-killed',
      says: outOfMemory,
      and: ['(kube-apiserver)'],
      finding: 'apiserver-oom-killed',
      weight: 'cause',
      quietSeconds: 900,
      summary: 'The kernel[ on {host}] killed the API server because memory ran out.',
      next: 'Raise its memory or its limit. The audit log would name the client whose lists fill it.',
    },
    {
      name: 'server-killed',
      says: outOfMemory,
      matches: killed,
      finding: 'master-memory-low',
      weight: 'cause',
      quietSeconds: 900,
      summary: 'The kernel[ on {host}] killed {group} because memory ran out.',
      next: 'Give that host more memory, or raise the limit that the line names.',
    },
    { name: 'host-boots', says: ['Linux version '], shows: 'start' },
    {
      name: 'etcd-blocked',
      says: ['task etcd:'],
      and: ['blocked for more than'],
      captures: [/more than (?<seconds>\d+) seconds/],
      finding: 'etcd-slow-disk',
      weight: 'suspect',
      quietSeconds: 900,
      summary: 'etcd[ on {host}] hung in the kernel[ for over {seconds} s], most often for its disk.',
      next: "Read the kernel's lines around it for errors of the disk, or of the way to it.",
    },
    // One look at a host that may be no master, so these prove little.
    {
      name: 'cpu-used-up',
      from: ['kubectl'],
      says: ['Cpu(s):', ' 0.00 '],
      matches: isCpuUsedUp,
      finding: 'master-cpu-starved',
      weight: 'hint',
      summary: 'The CPUs[ of {host}] are used up.',
      next: 'Run `top` there, to see what takes them.',
    },
    {
      name: 'node-memory-used-up',
      from: ['kubectl'],
      says: ['Mi '],
      matches: fullNode,
      finding: 'master-memory-low',
      weight: 'hint',
      summary: '{subject} uses {share} of the memory that it has for pods.',
      next: 'If it is a master, add `free` and `ps aux` from it.',
    },
  ],
);
