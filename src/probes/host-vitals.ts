import { AccessError } from '../access/failure.ts';
import { outputOf } from '../access/hosts/invocation.ts';
import { distributions } from '../config/distributions.ts';
import { hasHostAccess, hostSettings } from '../config/hosts.ts';
import type { ClusterConfig } from '../config/schema.ts';
import type { Observation, Value } from '../observations/observation.ts';
import { readNodeExporter } from '../readers/node-exporter.ts';
import { readDiskFree, readVitals } from '../readers/vitals.ts';
import type { HostProcess, Vitals } from '../readers/vitals.ts';
import { membersOn } from '../topology/topology.ts';
import { fillHost } from '../topology/urls.ts';
import { measured, observe, unmeasured } from './probe.ts';
import type { Probe, ProbeContext } from './probe.ts';

type HostReading = Vitals & { disk?: Value<'host-disk'> | null };

const diskEveryMs = 60_000;

/** A host may run other etcds, as workloads. Better none than the wrong one. */
function own(
  processes: HostProcess[],
  command: string,
  flag: string,
  names: string[],
): HostProcess | undefined {
  const candidates = processes.filter((one) => one.command === command || one.command === 'k3s-server');
  const named = candidates.filter(({ flags }) => names.includes(flags[flag] ?? ''));
  const unnamed = candidates.filter(({ flags }) => [undefined, '0.0.0.0', '::'].includes(flags[flag]));
  const [only, another] = named.length > 0 ? named : unnamed;
  return another ? undefined : only;
}

function presetDataDir({ distribution }: ClusterConfig): string | undefined {
  return distribution && distributions[distribution].dataDir;
}

async function read({ config, access }: ProbeContext, address: string): Promise<HostReading | undefined> {
  const exporter = hostSettings(config, address)?.nodeExporterUrl ?? config.nodeExporterUrl;
  const { hosts } = access;
  const attempts: (() => Promise<HostReading>)[] = [];
  if (hosts?.reaches(address))
    attempts.push(async () => readVitals(outputOf(await hosts.run(address, 'vitals'))));
  if (exporter) {
    const dataDir = config.etcd.dataDir ?? presetDataDir(config);
    attempts.push(async () =>
      readNodeExporter(await access.metrics(fillHost(exporter, address), false), dataDir),
    );
  }
  const [first, second] = attempts;
  return second ? first?.().catch(second) : first?.();
}

async function observeHost(
  context: ProbeContext,
  address: string,
  withDisk: boolean,
): Promise<Observation[]> {
  const { config, access, topology } = context;
  const about = { subject: address };
  const began = Date.now();
  const vitals = await read(context, address);
  if (!vitals) return [];
  if (!vitals.memory) throw new AccessError('invalid', 'the answer holds no memory figures');
  const half = (Date.now() - began) / 2;
  const names = membersOn(topology, address).map(({ name }) => name);
  const etcd = names.length > 0 ? own(vitals.processes, 'etcd', 'name', names) : undefined;
  const apiServer = own(vitals.processes, 'kube-apiserver', 'bind-address', [address]);
  const found = [measured('host-memory', about, vitals.memory), measured('host-cpu', about, vitals.cpu)];
  if (vitals.hostname) found.push(measured('host-name', about, vitals.hostname));
  if (vitals.clockMs !== null) {
    const offsetMs = Math.round(vitals.clockMs - began - half);
    found.push(measured('host-clock', about, { offsetMs, uncertaintyMs: half }));
  }
  if (etcd) found.push(measured('etcd-process', about, etcd.vitals));
  if (apiServer) found.push(measured('apiserver-process', about, apiServer.vitals));
  if (vitals.disk) found.push(measured('host-disk', about, vitals.disk));

  const { hosts } = access;
  const path = config.etcd.dataDir ?? etcd?.flags['data-dir'] ?? presetDataDir(config);
  if (hosts && path && withDisk && names.length > 0 && vitals.disk === undefined) {
    const disk = await observe('host-disk', about, async () => {
      const free = readDiskFree(outputOf(await hosts.run(address, 'disk-free', [path])), path);
      if (!free) throw new AccessError('invalid', 'df printed no figures');
      return free;
    });
    found.push({ ...disk, expiresAt: disk.to + 5 * diskEveryMs });
  }
  return found;
}

/** Memory, CPU, clock and disk space of each master, over SSH or else from node_exporter. */
export const hostVitals: Probe = {
  name: 'host-vitals',
  cadence: 'counters',
  applies: (config) =>
    hasHostAccess(config) || [config, ...config.hosts].some(({ nodeExporterUrl }) => nodeExporterUrl),
  start() {
    const diskReadAt = new Map<string, number>();
    return async (context) => {
      const perHost = context.topology.hosts.map(async ({ address }) => {
        const withDisk = performance.now() - (diskReadAt.get(address) ?? -Infinity) >= diskEveryMs;
        try {
          const found = await observeHost(context, address, withDisk);
          if (withDisk) diskReadAt.set(address, performance.now());
          return found;
        } catch (error) {
          return (['host-memory', 'host-cpu'] as const).map((kind) =>
            unmeasured(kind, { subject: address }, error),
          );
        }
      });
      return (await Promise.all(perHost)).flat();
    };
  },
};
