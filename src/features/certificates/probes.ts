import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { measured } from '../../access/probe.ts';
import type { Probe } from '../../access/probe.ts';
import { decodeText } from '../../core/decode.ts';

/** The certificates that etcd and the API servers present, and those that planeprobe holds for etcd. */
export const certificateProbe: Probe = {
  name: 'certificates',
  cadence: { everyMs: 600_000 },
  applies: () => true,
  start:
    () =>
    async ({ access, config, topology }) => {
      const served = (url: string | null, etcd: boolean): Promise<X509Certificate | undefined> | undefined =>
        url?.startsWith('https:') ? access.certificate(url, etcd) : undefined;
      const held = async (path: string | undefined): Promise<X509Certificate | undefined> => {
        const all =
          path === undefined ? [] : decodeText(await readFile(path)).split(/(?=-----BEGIN CERTIFICATE)/);
        const chain = all.filter((pem) => pem.startsWith('-----BEGIN CERTIFICATE'));
        // In a bundle of CAs, one that has run out may be unused.
        return chain.length === 1 || path === config.etcd.cert
          ? new X509Certificate(chain[0] ?? '')
          : undefined;
      };
      const wanted = [
        ...topology.members.map(({ id, endpoint }) => [id, 'etcd server', served(endpoint, true)] as const),
        ...topology.apiServers.map(({ id, url }) => [id, 'API server', served(url, false)] as const),
        ['planeprobe', 'etcd client', held(config.etcd.cert)] as const,
        ['cluster', 'etcd CA', held(config.etcd.cacert)] as const,
      ];
      const found = wanted.map(async ([subject, peer, reading]) => {
        // Another probe tells why a server cannot be reached, and the last date seen still holds.
        const certificate = await reading?.catch(() => undefined);
        if (!certificate) return [];
        return [measured('certificate', { subject, peer }, { expiresAt: Date.parse(certificate.validTo) })];
      });
      return (await Promise.all(found)).flat();
    },
};
