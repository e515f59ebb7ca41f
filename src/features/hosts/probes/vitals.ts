import type { HostAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { HostStalled, onceConnected } from '../../../access/hosts/stalled.ts';
import { measured, observe, unmeasured } from '../../../access/probe.ts';
import type { About, Probe, ProbeContext } from '../../../access/probe.ts';
import { distributions, eventsSuffix } from '../../../core/config/distributions.ts';
import { hasHostAccess, hostSettings } from '../../../core/config/hosts.ts';
import type { Observation } from '../../../core/observation.ts';
import { membersOn } from '../../../core/topology.ts';
import { fillHost } from '../../../core/urls.ts';
import { applyMappings, familiesOf, type Mapping } from '../../../core/mapping.ts';
import { parseSamples } from '../../../parse/prometheus.ts';
import { mapNodeExporter } from '../readers/node-exporter.ts';
import { readDiskFree, readVitals, type HostProcess, type Vitals } from '../readers/vitals.ts';
import { apiServerProcesses, etcdProcesses } from './own-processes.ts';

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
): Promise<Vitals | undefined> {
  const { config, access } = context;
  const exporter = hostSettings(config, address)?.nodeExporterUrl ?? config.nodeExporterUrl;
  const scrape = async (url: string): Promise<Vitals> => {
    const samples = parseSamples(await access.metrics(fillHost(url, address), false), familiesOf(mappings));
    return {
      ...mapNodeExporter(samples, config.etcd.dataDir ?? presetDataDir(context, address)),
      processes: [],
    };
  };
  if (!access.hosts?.reaches(address)) return exporter ? scrape(exporter) : undefined;
  // A starved host is late, and its figures are then the ones that matter.
  const overSsh = access.hosts.run(address, 'vitals', [], config.timeout).then(outputOf).then(readVitals);
  return exporter ? overSsh.catch(() => scrape(exporter)) : overSsh;
}

/** What one answer gives of the host itself. It has just arrived. */
function hostObservations(vitals: Vitals, about: About, askedAt: number, mappings: Mapping[]): Observation[] {
  const { memory, cpu, hostname, clockMs, disk, samples } = vitals;
  if (!memory) throw new AccessError('invalid', 'the answer holds no memory figures');
  const ms = Date.now() - askedAt;
  const found = [
    measured('host-answer', about, { ms }),
    measured('host-memory', about, memory),
    measured('host-cpu', about, cpu),
    ...applyMappings(mappings, samples, about.subject)
      .filter(({ kind }) => kind === 'node-series')
      .map(({ kind, value }) => measured(kind, about, value)),
  ];
  if (hostname) found.push(measured('host-name', about, hostname));
  if (disk) found.push(measured('host-disk', about, disk));
  if (clockMs !== null) {
    const offsetMs = Math.round(clockMs - askedAt - ms / 2);
    found.push(measured('host-clock', about, { offsetMs, uncertaintyMs: ms / 2 }));
  }
  return found;
}

async function observeDisk(hosts: HostAccess, subject: string, path: string): Promise<Observation> {
  const disk = await observe('host-disk', { subject }, async () => {
    const free = readDiskFree(outputOf(await hosts.run(subject, 'disk-free', [path])), path);
    if (!free) throw new AccessError('invalid', 'df printed no figures');
    return free;
  });
  return { ...disk, expiresAt: disk.to + 5 * diskEveryMs };
}

async function observeHost(
  context: ProbeContext,
  address: string,
  withDisk: boolean,
  mappings: Mapping[],
): Promise<Observation[]> {
  const { config, access, topology } = context;
  const about = { subject: address };
  const askedAt = Date.now();
  const vitals = await read(context, address, mappings);
  if (!vitals) return [];
  const found = hostObservations(vitals, about, askedAt, mappings);
  const names = membersOn(topology, address).map(({ name }) => name);
  const processes = await processesOf(context, address, vitals, names).catch((error: unknown) => {
    found.push(unmeasured(names.length > 0 ? 'etcd-process' : 'apiserver-process', about, error));
    return vitals.processes;
  });
  const etcd = only(etcdProcesses(processes, names));
  if (etcd) found.push(measured('etcd-process', about, etcd.vitals));
  const apiServer = only(apiServerProcesses(processes, address));
  if (apiServer) {
    const isOff = /^(?:0[hms]?)+$/.test(apiServer.flags['etcd-compaction-interval'] ?? '');
    found.push(
      measured('apiserver-process', about, { ...apiServer.vitals, ...(isOff && { compacts: false }) }),
    );
  }
  // On a host that is late already, one more command could cost the figures that it has just given.
  const hasTime = Date.now() - askedAt < 2 * config.timeout;
  const path = config.etcd.dataDir ?? etcd?.flags['data-dir'] ?? presetDataDir(context, address);
  if (access.hosts && path && withDisk && names.length > 0 && vitals.disk === undefined && hasTime)
    found.push(await observeDisk(access.hosts, address, path));
  return found;
}

/** Memory, CPU, clock and disk space of each master, over SSH or else from node_exporter. */
export const hostVitals: Probe = {
  name: 'host-vitals',
  rests: 1,
  cadence: 'counters',
  applies: (config) =>
    hasHostAccess(config) || [config, ...config.hosts].some(({ nodeExporterUrl }) => nodeExporterUrl),
  start(all) {
    const mappings = all.filter(({ server }) => server === 'node');
    const diskReadAt = new Map<string, number>();
    return async (context) => {
      // Just under the whole probe's deadline, so that one stalled host does not cost the figures of all.
      const deadlineMs = context.spanMs + context.config.timeout * 3.8;
      const perHost = context.topology.hosts.map(async ({ address }) => {
        const withDisk = performance.now() - (diskReadAt.get(address) ?? -Infinity) >= diskEveryMs;
        const began = Date.now();
        try {
          const found = await onceConnected(deadlineMs, () =>
            observeHost(context, address, withDisk, mappings),
          );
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
