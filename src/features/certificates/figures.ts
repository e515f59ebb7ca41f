import { flag, readingsOf } from '../../core/figure.ts';
import type { FigureType, FigureTypes } from '../../core/figure.ts';

function expiredOf(component: 'etcd' | 'apiserver'): FigureType {
  const ofCertificates = readingsOf(
    ({ certificates }) =>
      // planeprobe's own certificate is no part of the cluster.
      certificates.filter(
        ({ subject, name }) =>
          subject !== 'planeprobe' && name.startsWith('etcd ') === (component === 'etcd'),
      ),
    [],
    ({ subject, name }) => ({ subject, part: name, labels: {} }),
  );
  return {
    ...flag,
    title: 'Certificate expired',
    says: 'its {part} certificate has expired',
    at: [component, 'certificate'],
    from: ofCertificates(({ expiresAt }, { observedAt }) => Number(expiresAt <= observedAt)),
    decisive: true,
  };
}

export const certificateFigures: FigureTypes = {
  etcd_certificate_expired: expiredOf('etcd'),
  apiserver_certificate_expired: expiredOf('apiserver'),
};
