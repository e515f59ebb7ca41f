import { spawn } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { hostSettings } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { isLoopback } from '../../core/urls.ts';
import type { HostAccess, VerbResult } from '../access.ts';
import { AccessError, withDeadline } from '../failure.ts';
import { Http } from '../http.ts';
import { pageOf } from '../reply.ts';
import { finish, invocation } from './invocation.ts';

type OpenHosts = HostAccess & { close: () => void };

/** The same verbs without SSH, for the host that planeprobe is on. Every other host is left to `remote`. */
export function openLocal(config: ClusterConfig, remote: OpenHosts | null): OpenHosts {
  const { timeout } = config;
  const own = new Set(
    Object.values(networkInterfaces()).flatMap((all = []) => all.map((one) => one.address)),
  );
  const resolved = new Map<string, string[]>();
  const running = new Set<() => void>();
  const http = new Http(timeout);

  function isHere(address: string): boolean {
    const addresses = [address, ...(resolved.get(address) ?? hostSettings(config, address)?.aliases ?? [])];
    return addresses.some((one) => own.has(one) || isLoopback(one));
  }

  function elsewhere(): HostAccess {
    if (!remote) throw new AccessError('absent', 'planeprobe runs on another host: add ssh');
    return remote;
  }

  async function runHere({ command, input }: ReturnType<typeof invocation>, ms: number): Promise<VerbResult> {
    // A group of its own, so that a verb past its deadline takes its children with it.
    const child = spawn('/bin/sh', ['-c', `exec ${command}`], { detached: true, cwd: '/' });
    const end = (): void => {
      if (child.pid && child.exitCode === null && !child.signalCode) process.kill(-child.pid, 'SIGKILL');
    };
    running.add(end);
    const { stdin, stdout, stderr } = child.on('error', () => undefined);
    stdin.on('error', () => undefined);
    try {
      return await withDeadline(ms, () => finish({ stdin, stdout, stderr, process: child }, input));
    } finally {
      running.delete(end);
      end();
    }
  }

  return {
    reaches: (address) => isHere(address) || remote !== null,
    noteAddresses: (name, addresses) => void resolved.set(name, addresses),

    async run(address, verb, args = [], extraMs = 0) {
      if (!isHere(address)) return elsewhere().run(address, verb, args, extraMs);
      return runHere(invocation(verb, args.map(String), false), timeout + extraMs);
    },

    async loopbackMetrics(address, port) {
      if (!isHere(address)) return elsewhere().loopbackMetrics(address, port);
      return pageOf(await http.get(`http://127.0.0.1:${port}/metrics`, {}, { timeoutMs: timeout }));
    },

    close() {
      for (const end of running) end();
      http.close();
      remote?.close();
    },
  };
}
