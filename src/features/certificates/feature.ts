import { z } from 'zod';
import { time } from '../../core/fields.ts';
import { each, epochSeconds } from '../../core/metric.ts';
import type { Feature } from '../feature.ts';
import { certificateFigures } from './figures.ts';
import { measureCertificates } from './measure.ts';
import { certificateFilesProbe, certificateProbe } from './probes.ts';
import { expired, expiring } from './rules.ts';

const thresholds = {
  certificateWarningDays: [
    30,
    'Days before a certificate expires; fewer in proportion if it was issued for under 180 days',
  ],
  certificateCriticalDays: [7, 'Days before a certificate expires; fewer in the same way'],
} as const;

const restsOn = ['certificate', 'certificate-files'] as const;

const findings = {
  'certificate-expiring': { rule: expiring, at: ['apiserver', 'certificate'], impact: 'risk', restsOn },
  'certificate-expired': { rule: expired, at: ['etcd', 'certificate'], impact: 'outage', restsOn },
} as const;

const kinds = {
  /** The subject is a member's or an API server's ID, a host's address, `cluster` or `planeprobe`; `peer` says which certificate. */
  certificate: z.object({ validFrom: time.optional(), expiresAt: time, file: z.string().optional() }),
  /** The subject is a host's address. Missing when its files could not all be read. */
  'certificate-files': z.object({ count: z.number() }),
};

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof kinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

const certificate = each((report) => report.certificates, { subject: (c) => c.subject, name: (c) => c.name });

export const certificates: Feature = {
  kinds,
  probes: [certificateProbe, certificateFilesProbe],
  thresholds,
  measure: (scope) => ({ certificates: measureCertificates(scope) }),
  figures: certificateFigures,
  findings,
  metrics: [
    certificate('certificate_expiry_timestamp_seconds', 'When each certificate expires', (c) =>
      epochSeconds(c.expiresAt),
    ),
  ],
};
