import { setTimeout as sleep } from 'node:timers/promises';
import { AccessError } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import type { ClusterConfig } from '../../../core/config/schema.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { readIperfJson } from '../readers/iperf.ts';
import { paths, type Path } from './paths.ts';
import { observe, type Probe } from '../../../access/probe.ts';

async function measure(
  { hosts, about, target }: Path,
  { port, seconds }: ClusterConfig['throughput'],
): Promise<Value<'throughput'>> {
  // The server ends with its one client, or at its own time limit if planeprobe dies first.
  const lifetime = seconds + 6;
  const server = hosts
    .run(about.peer, 'iperf-server', [target, port, lifetime], lifetime * 1000)
    .then(outputOf);
  const serverFailure = server.then(() => new Promise<never>(() => undefined));
  const client = async (attempts: number): Promise<Value<'throughput'>> => {
    await sleep(250);
    const run = await hosts.run(about.subject, 'iperf-client', [target, port, seconds], (seconds + 4) * 1000);
    const result = readIperfJson(JSON.parse(run.stdout || outputOf(run) || '{}'));
    if (!('error' in result)) return result;
    if (attempts > 1 && /refused|Bad file descriptor/.test(result.error)) return client(attempts - 1);
    throw new AccessError('failed', `iperf3 to port ${port}: ${result.error}`);
  };
  const measuring = client(6);
  try {
    return await Promise.race([measuring, serverFailure]);
  } finally {
    await Promise.allSettled([server, measuring]);
  }
}

/** One direction of one pair at a time, since it fills the link. */
export const throughput: Probe = {
  name: 'throughput',
  cadence: { schedule: (config) => config.throughput.schedule, deadlineMs: 15 * 60_000 },
  applies: (config) => config.ssh !== undefined && config.throughput.enabled,
  start: () => async (context) => {
    const found: Observation[] = [];
    for (const path of paths(context)) {
      if (context.signal.aborted) break;
      found.push(await observe('throughput', path.about, () => measure(path, context.config.throughput)));
    }
    return found;
  },
};
