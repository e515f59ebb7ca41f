import { X509Certificate } from 'node:crypto';
import type { KubeletCertificate } from '../observations.ts';
import type { Value } from '../../../core/observation.ts';
import type { HostReport } from '../../../parse/host-report.ts';

const clientAuth = '1.3.6.1.5.5.7.3.2';
/** Rotation leaves one file a year behind. */
const maxCertificates = 30;

function parse(base64: string): X509Certificate[] {
  try {
    return [new X509Certificate(Buffer.from(base64, 'base64'))];
  } catch {
    return [];
  }
}

function commonName(name: string | undefined): string | null {
  return /(?<=^CN=).*/m.exec(name ?? '')?.[0] ?? null;
}

/** By signature, since every kubeadm cluster's CA has the same name. `chain` is the leaf and what follows it. */
function isTrusted(chain: X509Certificate[], authorities: X509Certificate[]): boolean {
  const [leaf, next] = chain;
  if (!leaf) return false;
  if (authorities.some(({ publicKey }) => leaf.verify(publicKey))) return true;
  return next !== undefined && leaf.verify(next.publicKey) && isTrusted(chain.slice(1), authorities);
}

/** Reads the `node-certificates` verb. `clusterCa` is the PEM bundle that the API servers trust for clients. */
export function readHostCertificates(
  report: HostReport,
  clusterCa: string | null,
): Value<'node-certificates'> {
  const ofCluster = (clusterCa?.match(/(?<=BEGIN CERTIFICATE-----)[^-]+(?=-)/g) ?? []).flatMap(parse);
  const authorities = ofCluster.length > 0 ? ofCluster : report.all('ca').flatMap(parse);
  const origin = ofCluster.length > 0 ? 'cluster' : 'host';
  const named = report.last('kubeconfig');
  const rancher = report.all('file').find((path) => path.startsWith('/var/lib/rancher/'));
  // A kubelet that rotates its certificate prefers its own store to what the kubeconfig names.
  const current = report.last('current') ?? named ?? rancher;
  const useOf = (path: string): KubeletCertificate['use'] => {
    if (path === current) return 'current';
    return path === named ? 'kubeconfig' : null;
  };
  const found = report.under('file', 'certificate');

  const clientCertificates = [...new Set(report.all('file'))].flatMap((path): KubeletCertificate[] => {
    const chain = found.filter(({ heading }) => heading === path).flatMap(({ rest }) => parse(rest));
    const [leaf] = chain;
    const use = useOf(path);
    // The serving certificate lies in the same folder, with the same subject.
    const usages = leaf?.keyUsage;
    if (!leaf || (!use && !usages?.includes(clientAuth))) return [];
    return [
      {
        path,
        use,
        commonName: commonName(leaf.subject),
        issuer: commonName(leaf.issuer),
        validFrom: Math.max(0, Date.parse(leaf.validFrom)),
        expiresAt: Math.max(0, Date.parse(leaf.validTo)),
        trusted: authorities.length > 0 ? isTrusted(chain.slice(0, 5), authorities) : null,
      },
    ];
  });
  return {
    checkedAgainst: authorities.length > 0 ? origin : null,
    clientCertificates: clientCertificates
      .sort((a, b) => Number(b.use !== null) - Number(a.use !== null) || b.expiresAt - a.expiresAt)
      .slice(0, maxCertificates),
  };
}
