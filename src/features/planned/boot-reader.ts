import { X509Certificate } from 'node:crypto';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { distributionNames } from '../../core/config/distributions.ts';
import { bytes, iso, list } from '../../core/format.ts';
import type { Value } from '../../core/observation.ts';
import type { HostReport } from '../../parse/host-report.ts';

type NodeHost = Value<'node-host'>;

/** Less than this cannot take a new container, or two segments of etcd's write-ahead log. */
const leastFreeBytes = 128e6;

const container = z.object({ image: z.string(), command: z.array(z.string()).nullish() });
const pod = z.object({ kind: z.string(), spec: z.object({ containers: z.array(container).min(1) }) });

function manifestFault(file: string, outline: string[]): string[] {
  const text = outline.map((line) => line.slice(1)).join('\n');
  const document = parseDocument(text, { uniqueKeys: false, strict: false });
  const error = document.errors.find(({ code }) => code !== 'MULTIPLE_DOCS');
  if (error) return [`${file} does not parse, near line ${error.linePos?.[0].line ?? 1}`];
  return pod.safeParse(document.toJS()).success
    ? []
    : [`${file} is not a Pod with a container and its image`];
}

function manifestFaults(boot: HostReport): string[] {
  const lines = boot.under('manifest', 'outline');
  return boot.all('manifest').flatMap((file) =>
    manifestFault(
      file,
      lines.filter(({ heading }) => heading === file).map(({ rest }) => rest),
    ),
  );
}

function missingFiles({ lines }: HostReport): string[] {
  const namedBy = new Map<string, string>();
  let source = '';
  for (const [word, rest] of lines) {
    if (word === 'manifest' || word === 'service') source = rest;
    if (word === 'missing' && !namedBy.has(rest)) namedBy.set(rest, source);
  }
  return [...namedBy].map(([path, by]) => `${path} is missing, and ${by} names it`);
}

/** A unit that is not enabled still starts if another one wants it. */
function unitFaults(boot: HostReport): string[] {
  return boot.all('unit').flatMap((line) => {
    const unit = new Map(line.split(';').map((pair) => pair.split('=', 2) as [string, string]));
    const state = unit.get('UnitFileState') ?? '';
    const pulledIn = ['WantedBy', 'RequiredBy', 'TriggeredBy'].some((key) => unit.get(key));
    const stays = state === 'masked' || (state === 'disabled' && !pulledIn);
    return unit.get('ActiveState') === 'active' && stays
      ? `${unit.get('Id') ?? ''} runs, but is ${state}`
      : [];
  });
}

/** The kubelet renews only the certificate in its pki folder, and checks the one in its kubeconfig at each start. */
function certificateFaults(boot: HostReport, now: number): string[] {
  const base64 = boot.last('kubelet-certificate');
  if (!base64) return [];
  const expiresAt = Date.parse(new X509Certificate(Buffer.from(base64, 'base64')).validTo);
  return expiresAt < now
    ? [`the certificate in /etc/kubernetes/kubelet.conf expired at ${iso(expiresAt)}`]
    : [];
}

function swapFaults({ kubelet, swaps, bootSwaps }: NodeHost): string[] {
  return kubelet?.failSwapOn && bootSwaps?.length && swaps
    ? [`/etc/fstab turns on swap (${list(bootSwaps)}), which the kubelet refuses`]
    : [];
}

function runtimeFaults({ runtimeConfig, processes }: NodeHost): string[] {
  // Beside Docker or CRI-O, containerd may not be the kubelet's runtime.
  const used =
    processes?.includes('containerd') && processes.includes('kubelet') && !processes.includes('crio');
  if (!used || !runtimeConfig) return [];
  if (runtimeConfig.error) return [`containerd's config does not parse: ${runtimeConfig.error}`];
  return runtimeConfig.criDisabled && !processes?.includes('dockerd')
    ? ["containerd's config disables CRI"]
    : [];
}

function diskFaults({ disks }: NodeHost): string[] {
  const full = disks.find(({ freeBytes, totalBytes }) => totalBytes > 0 && freeBytes < leastFreeBytes);
  return full ? [`the disk under ${full.path} has only ${bytes(full.freeBytes)} free`] : [];
}

/** The kubelet reads every file in the folder whose name does not begin with a dot. */
function duplicateManifests(boot: HostReport): string[] {
  const programs = boot.under('manifest', 'program');
  return [...new Set(programs.map(({ rest }) => rest))].flatMap((program) => {
    const files = programs.filter(({ rest }) => rest === program).map(({ heading }) => heading);
    // Two members on one host are a real layout.
    const twice = files.length > 1 && !files.some((file) => file.includes('events'));
    return twice ? `${list(files)} each define ${program}, and the kubelet may start either` : [];
  });
}

/** From the verbs `boot-state` and `node-state`. */
export function readBoot(boot: HostReport, host: NodeHost, now: number): Value<'master-boot'> {
  const root = boot.last('uid') === '0';
  const [name, ...addresses] = boot.last('endpoint')?.split(' ') ?? [];
  return {
    root,
    faults: [
      ...(root ? missingFiles(boot) : []),
      ...manifestFaults(boot),
      ...unitFaults(boot),
      ...certificateFaults(boot, now),
      ...swapFaults(host),
      ...runtimeFaults(host),
      ...diskFaults(host),
    ],
    risks: duplicateManifests(boot),
    stopping: boot.has('stopping'),
    endpoint: name ? { name, addresses: addresses.length > 0 ? addresses : [name] } : null,
    distribution: distributionNames.find((it) => it === boot.last('distribution')) ?? null,
    dataDir: boot.last('data-dir') ?? null,
    etcdData: boot.has('etcd-data'),
    cgroupV1: boot.has('cgroup-v1'),
  };
}

export function readBackupFiles(boot: HostReport): Value<'backups'> {
  const folders = new Map<string, number[]>();
  for (const line of boot.all('backup')) {
    const { seconds, folder } = /^(?<seconds>\d{1,11})\S* (?<folder>.+)$/.exec(line)?.groups ?? {};
    if (folder) folders.set(folder, [...(folders.get(folder) ?? []), Number(seconds) * 1000]);
  }
  return [...folders].map(([where, times]) => ({ where, times }));
}
