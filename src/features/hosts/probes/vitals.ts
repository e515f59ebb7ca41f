import { AccessError } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { HostStalled } from '../../../access/hosts/stalled.ts';
import { measured, observe, unmeasured } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { distributions, eventsSuffix } from '../../../core/config/distributions.ts';
import { hasHostAccess, hostSettings } from '../../../core/config/hosts.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { membersOn } from '../../../core/topology.ts';
import { fillHost } from '../../../core/urls.ts';
import { applyMappings, familiesOf } from '../../../core/mapping.ts';
import type { Mapping, Sample } from '../../../core/mapping.ts';
import { parseSamples } from '../../../parse/prometheus.ts';
import { kernelSamples } from '../readers/kernel.ts';
import { mapNodeExporter } from '../readers/node-exporter.ts';
import { readDiskFree, readVitals } from '../readers/vitals.ts';
import type { HostProcess, Vitals } from '../readers/vitals.ts';
import { apiServerProcesses, etcdProcesses } from './own-processes.ts';

type HostReading = Vitals & { disk?: Value<'host-disk'> | null; samples: Sample[] };

const diskEveryMs = 60_000;

function presetDataDir(
  { config: { distribution }, topology }: ProbeContext,
  address: string,
): string | undefined {
  const suffix = distribution === 'kubespray' ? eventsSuffix(membersOn(topology, address)[0]?.name) : '';
  return distribution && distributions[distribution].dataDir + suffix;
}

/** Better none than the wrong one. */
function only(processes: HostProcess[]): HostProcess | undefined {
  return processes.length === 1 ? processes[0] : undefined;
}

/** The host's processes, read again as root if the account cannot see them or tell them apart. */
async function processesOf(
  { config, access: { hosts } }: ProbeContext,
  address: string,
  { processes, sees }: Vitals,
  names: string[],
): Promise<HostProcess[]> {
  const hidden = sees === 'own';
  if (sees === 'all' || (!hidden && etcdProcesses(processes, names).length < 2)) return processes;
  if (hosts && config.ssh?.sudo) return readVitals(outputOf(await hosts.run(address, 'processes'))).processes;
  const cause = hidden
    ? '/proc is mounted with hidepid, so only root sees the processes of etcd and the API server'
    : 'the host runs more than one etcd, and only root can tell which is this member';
  throw new AccessError('denied', `${cause}: set ssh.sudo`);
}

async function read(
  context: ProbeContext,
  address: string,
  mappings: Mapping[],
): Promise<HostReading | undefined> {
  const { config, access } = context;
  const exporter = hostSettings(config, address)?.nodeExporterUrl ?? config.nodeExporterUrl;
  const { hosts } = access;
  const attempts: (() => Promise<HostReading>)[] = [];
  if (hosts?.reaches(address))
    // A starved host is late, and its figures are then the ones that matter.
    attempts.push(async () => {
      const text = outputOf(await hosts.run(address, 'vitals', [], config.timeout));
      return { ...readVitals(text), samples: kernelSamples(text) };
    });
  if (exporter) {
    const dataDir = config.etcd.dataDir ?? presetDataDir(context, address);
    attempts.push(async () => {
      const samples = parseSamples(
        await access.metrics(fillHost(exporter, address), false),
        familiesOf(mappings),
      );
      return { ...mapNodeExporter(samples, dataDir), samples };
    });
  }
  const [first, second] = attempts;
  return second ? first?.().catch(second) : first?.();
}

async function observeHost(
  context: ProbeContext,
  address: string,
  withDisk: boolean,
  mappings: Mapping[],
): Promise<Observation[]> {
  const { config, access, topology } = context;
  const about = { subject: address };
  const began = Date.now();
  const vitals = await read(context, address, mappings);
  if (!vitals) return [];
  if (!vitals.memory) throw new AccessError('invalid', 'the answer holds no memory figures');
  const half = (Date.now() - began) / 2;
  const names = membersOn(topology, address).map(({ name }) => name);
  const found = [
    measured('host-answer', about, { ms: 2 * half }),
    measured('host-memory', about, vitals.memory),
    measured('host-cpu', about, vitals.cpu),
    ...applyMappings(mappings, vitals.samples, address)
      .filter(({ kind }) => kind === 'node-series')
      .map(({ kind, value }) => measured(kind, about, value)),
  ];
  const processes = await processesOf(context, address, vitals, names).catch((error: unknown) => {
    found.push(unmeasured(names.length > 0 ? 'etcd-process' : 'apiserver-process', about, error));
    return vitals.processes;
  });
  const etcd = only(etcdProcesses(processes, names));
  const apiServer = only(apiServerProcesses(processes, address));
  if (vitals.hostname) found.push(measured('host-name', about, vitals.hostname));
  if (vitals.clockMs !== null) {
    const offsetMs = Math.round(vitals.clockMs - began - half);
    found.push(measured('host-clock', about, { offsetMs, uncertaintyMs: half }));
  }
  if (etcd) found.push(measured('etcd-process', about, etcd.vitals));
  if (apiServer) {
    const off = /^(?:0[hms]?)+$/.test(apiServer.flags['etcd-compaction-interval'] ?? '');
    found.push(
      measured('apiserver-process', about, { ...apiServer.vitals, ...(off && { compacts: false }) }),
    );
  }
  if (vitals.disk) found.push(measured('host-disk', about, vitals.disk));

  const { hosts } = access;
  const path = config.etcd.dataDir ?? etcd?.flags['data-dir'] ?? presetDataDir(context, address);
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
  start(all) {
    const mappings = all.filter(({ server }) => server === 'node');
    const diskReadAt = new Map<string, number>();
    return async (context) => {
      const perHost = context.topology.hosts.map(async ({ address }) => {
        const withDisk = performance.now() - (diskReadAt.get(address) ?? -Infinity) >= diskEveryMs;
        const began = Date.now();
        try {
          const found = await observeHost(context, address, withDisk, mappings);
          if (withDisk) diskReadAt.set(address, performance.now());
          return found;
        } catch (error) {
          const about = { subject: address };
          return [
            ...(['host-memory', 'host-cpu'] as const).map((kind) => unmeasured(kind, about, error)),
            error instanceof HostStalled
              ? measured('host-answer', about, { ms: Date.now() - began })
              : unmeasured('host-answer', about, error),
          ];
        }
      });
      return (await Promise.all(perHost)).flat();
    };
  },
};
