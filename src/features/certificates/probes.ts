import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Access, KubeAccess } from '../../access/access.ts';
import { AccessError } from '../../access/failure.ts';
import { outputOf } from '../../access/hosts/invocation.ts';
import { measured, unmeasured, type Probe, type ProbeContext, type ProbeRun } from '../../access/probe.ts';
import { guessedHosts } from '../../access/guessed-hosts.ts';
import { certificateValidity, tokenValidity, validityOf, type Validity } from '../../access/validity.ts';
import { hasHostAccess } from '../../core/config/hosts.ts';
import { decodeText, readText } from '../../core/decode.ts';
import { list } from '../../core/format.ts';
import type { Observation, Value } from '../../core/observation.ts';
import { HostReport } from '../../parse/host-report.ts';

/** A date that was seen still holds while its server or host cannot be asked. */
const keepMs = 20 * 60_000;

const everyMs = 300_000;

/** So that a renewal shows in the next round. */
function awaitsRenewal({ report }: ProbeContext): boolean {
  return report?.findings.some(({ id }) => id.startsWith('certificate-expir')) ?? false;
}

/** Every five minutes, and in every round while the control plane is unhealthy. */
function sparingly(run: ProbeRun): ProbeRun {
  let ranAt = -Infinity;
  return async (context) => {
    if (context.calm && !awaitsRenewal(context) && performance.now() - ranAt < everyMs) return [];
    if (context.topology.hosts.length > 0) ranAt = performance.now();
    return (await run(context)).map((item) => ({ ...item, expiresAt: item.to + keepMs }));
  };
}

/** A shorter login is a person's session, or a program renews it. Its end is routine. */
const shortestLifeMs = 2 * 86_400_000;

function loginEnd(name: string, read: () => Validity | undefined): Observation[] {
  try {
    const dates = read();
    if (!dates || dates.expiresAt - dates.validFrom < shortestLifeMs) return [];
    return [measured('certificate', { subject: 'planeprobe', peer: name }, dates)];
  } catch {
    // The probes that need this login tell why it cannot be read.
    return [];
  }
}

/** When planeprobe's own logins to Kubernetes and Prometheus end. */
export function ownLogins({
  access: { kube },
  config,
}: Pick<ProbeContext, 'access' | 'config'>): Observation[] {
  const tokenFile = config.prometheus?.tokenFile;
  return [
    ...loginEnd('kubeconfig token', () => kube?.validity().token),
    ...loginEnd('kubeconfig client', () => kube?.validity().certificate),
    ...loginEnd('Prometheus token', () => (tokenFile ? tokenValidity(readText(tokenFile)) : undefined)),
  ];
}

async function servedAndHeld({ access, config, topology }: ProbeContext): Promise<Observation[]> {
  const served = async (
    url: string | null,
    by: Access | KubeAccess | null,
  ): Promise<X509Certificate | undefined> => (url?.startsWith('https:') ? by?.certificate(url) : undefined);
  const held = async (path: string | undefined): Promise<X509Certificate | undefined> => {
    if (path === undefined) return undefined;
    const chain =
      decodeText(await readFile(path)).match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ??
      [];
    // In a bundle of CAs, one that has run out may be unused.
    return chain.length === 1 || path === config.etcd.cert ? new X509Certificate(chain[0] ?? '') : undefined;
  };
  const wanted = [
    ...topology.members.map(({ id, endpoint }) => [id, 'etcd server', served(endpoint, access)] as const),
    ...topology.apiServers.map(({ id, url }) => [id, 'API server', served(url, access.kube)] as const),
    ['planeprobe', 'etcd client', held(config.etcd.cert)] as const,
    ['cluster', 'etcd CA', held(config.etcd.cacert)] as const,
  ];
  const found = wanted.map(async ([subject, peer, reading]) => {
    // Another probe tells why a server cannot be reached.
    const certificate = await reading.catch(() => undefined);
    if (!certificate) return [];
    return [measured('certificate', { subject, peer }, validityOf(certificate))];
  });
  return [...(await Promise.all(found)).flat(), ...ownLogins({ access, config })];
}

/** The certificates that etcd and the API servers present, and planeprobe's own logins. */
export const certificateProbe: Probe = {
  name: 'certificates',
  cadence: 'round',
  explains: true,
  applies: () => true,
  start: () => sparingly(servedAndHeld),
};

/** A component that cannot read its certificate says so itself. */
function datesIn(base64: string): Value<'certificate'>[] {
  const dates = certificateValidity(Buffer.from(base64, 'base64'));
  return dates ? [dates] : [];
}

/** The output of the `certificates` verb. */
export function readCertificateFiles(output: string, subject: string): Observation[] {
  const report = new HostReport(output);
  const certificates = report.under('file', 'certificate');
  const byName = new Map<string, Observation>();
  for (const line of report.all('file')) {
    const [file = '', ...words] = line.split(' ');
    const name = words.join(' ');
    const dates = certificates.flatMap(({ heading, rest }) => (heading === line ? datesIn(rest) : []));
    // A chain begins with its own certificate. A bundle of CAs may keep one that has run out.
    const [own] = name.endsWith(' CA') ? dates.sort((a, b) => b.expiresAt - a.expiresAt) : dates;
    if (own && !byName.has(name))
      byName.set(name, measured('certificate', { subject, peer: name }, { ...own, file }));
  }
  const unread = report.all('unreadable');
  const gap = new AccessError('absent', `only root reads ${list(unread.slice(0, 3))}: set ssh.sudo`);
  return [
    ...byName.values(),
    unread.length > 0
      ? unmeasured('certificate-files', { subject }, gap)
      : measured('certificate-files', { subject }, { count: byName.size }),
  ];
}

async function onHosts(context: ProbeContext): Promise<Observation[]> {
  const { hosts } = context.access;
  const known = context.topology.hosts.map(({ address }) => address);
  const found = [...new Set([...known, ...guessedHosts(context)])].map(async (subject) => {
    if (!hosts?.reaches(subject)) return [];
    try {
      return readCertificateFiles(outputOf(await hosts.run(subject, 'certificates')), subject);
    } catch (error) {
      return known.includes(subject) ? [unmeasured('certificate-files', { subject }, error)] : [];
    }
  });
  return (await Promise.all(found)).flat();
}

/** Peer and client certificates, which no server presents to planeprobe. */
export const certificateFilesProbe: Probe = {
  name: 'host-certificates',
  cadence: 'round',
  explains: true,
  applies: hasHostAccess,
  start: () => sparingly(onHosts),
};
