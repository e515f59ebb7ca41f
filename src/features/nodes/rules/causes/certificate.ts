import { iso } from '../../../../core/format.ts';
import { identitiesIn, type SignName } from '../../patterns.ts';
import { quoted } from '../../../../core/log-signs.ts';
import type { Sign } from '../../../../core/log-signs.ts';
import type { KubeletCertificate } from '../../observations.ts';
import type { NodeCase } from '../cases.ts';
import { isReporting, signOf } from './cause.ts';
import type { Cause, CauseFinder } from './cause.ts';

type Flaw = 'identity' | 'authority' | 'expired' | 'early';

/** Judged by subject, signature and dates. A file's name says only when it was written. */
export function flawOf(certificate: KubeletCertificate, node: string, now: number): Flaw | undefined {
  const { commonName, trusted, expiresAt, validFrom } = certificate;
  // Any other name is not bound to a node, and may have been granted its rights by hand.
  if (commonName?.startsWith('system:node:') && commonName !== `system:node:${node}`) return 'identity';
  if (trusted === false) return 'authority';
  if (expiresAt < now) return 'expired';
  return validFrom > now ? 'early' : undefined;
}

const flawWords: Record<Flaw, string> = {
  identity: "is another node's",
  authority: "is not signed by the cluster's CA",
  expired: 'has expired',
  early: 'is not valid yet',
};

export function describe(certificate: KubeletCertificate, node: string, now: number): string {
  const { path, use, commonName, issuer, validFrom, expiresAt } = certificate;
  const flaw = flawOf(certificate, node, now);
  const facts = `subject ${commonName ?? 'none'}, issuer ${issuer ?? 'none'}, valid ${iso(validFrom)} to ${iso(expiresAt)}`;
  return `${path}${use === 'current' ? ', in use,' : ''} ${flaw ? flawWords[flaw] : 'is right for this node'}: ${facts}.`;
}

/** RKE2 and k3s have no bootstrap kubeconfig and no link: they fetch the certificate from a server at each start. */
export function rancherRenewal({ path }: KubeletCertificate): string | undefined {
  const name = /^\/var\/lib\/rancher\/(?<name>rke2|k3s)\//.exec(path)?.groups?.name;
  return name && `Restart the ${name} service on the node, which fetches a new certificate at each start.`;
}

function remedy(wrong: KubeletCertificate, flaw: Flaw, right: KubeletCertificate | undefined): string {
  const link =
    wrong.use === 'current'
      ? 'Point kubelet-client-current.pem'
      : `Point the client certificate and key in ${wrong.path}`;
  if (right) return `${link} at ${right.path} and restart the kubelet.`;
  if (flaw === 'early') return 'Compare the clocks of the node and the masters.';
  return (
    rancherRenewal(wrong) ?? 'Have the kubelet get a new one with a bootstrap token; keep the old files.'
  );
}

const refusals: SignName[] = ['identity', 'certificate-expired', 'unauthorized'];

export const certificateWrong: CauseFinder = (node, context) => {
  if (isReporting(node, context)) return undefined;
  const all = node.certificates?.clientCertificates ?? [];
  const current = all.find(({ use }) => use === 'current');
  if (!current) return fromLog(node.name, signOf(node, refusals));
  const flaw = flawOf(current, node.name, context.now);
  if (flaw) return fromFiles(node, current, flaw, context.now);
  // The kubeconfig's own certificate matters only at a start, which the log then shows.
  const stale = all.find((it) => it.use === 'kubeconfig' && flawOf(it, node.name, context.now) === 'expired');
  if (stale && signOf(node, ['certificate-expired'])) return fromFiles(node, stale, 'expired', context.now);
  return fromLog(node.name, signOf(node, ['unauthorized']));
};

function fromFiles(node: NodeCase, wrong: KubeletCertificate, flaw: Flaw, now: number): Cause {
  const { name, certificates } = node;
  const right = certificates?.clientCertificates.find(
    (it) => !flawOf(it, name, now) && it.commonName === `system:node:${name}`,
  );
  const sign = signOf(node, refusals);
  const ownCopy = flaw === 'authority' && certificates?.checkedAgainst === 'host';
  return {
    id: flaw === 'expired' || flaw === 'early' ? 'node-certificate-expired' : 'node-certificate-mismatch',
    proof: ownCopy && !sign ? 'unconfirmed' : 'confirmed',
    summary: `The kubelet's client certificate on ${name} ${flawWords[flaw]}.`,
    evidence: [
      describe(wrong, name, now),
      ...quoted(sign),
      right
        ? describe(right, name, now)
        : "No other file in the kubelet's pki folder is right for this node.",
      ownCopy &&
        "It was checked against the node's own CA file, since the cluster's client CA could not be read.",
    ],
    next: remedy(wrong, flaw, right),
  };
}

const compareFiles =
  'Compare subject, issuer and dates of each /var/lib/kubelet/pki/kubelet-client-*.pem, and point kubelet-client-current.pem at the right one.';

function fromLog(name: string, sign: Sign | undefined): Cause | undefined {
  if (!sign) return undefined;
  if (sign.name === 'certificate-expired') {
    return {
      id: 'node-certificate-expired',
      proof: 'confirmed',
      summary: `The kubelet's client certificate on ${name} has expired.`,
      evidence: [...quoted(sign), 'A missing bootstrap-kubelet.conf after this line is only a consequence.'],
      next: `${compareFiles} If none is valid, have the kubelet get a new one with a bootstrap token.`,
    };
  }
  if (sign.name === 'identity') {
    return {
      id: 'node-certificate-mismatch',
      proof: 'confirmed',
      summary: `The kubelet on ${name} presents the certificate of ${identitiesIn(sign.line)?.certificate ?? 'another node'}.`,
      evidence: [...quoted(sign), 'A host that was renamed after it joined looks the same.'],
      next: compareFiles,
    };
  }
  return {
    id: 'node-certificate-mismatch',
    proof: 'unconfirmed',
    summary: `The API server does not accept the credentials of the kubelet on ${name}.`,
    evidence: [...quoted(sign), 'A certificate from another CA and an expired one both look like this.'],
    next: compareFiles,
  };
}
