import { z } from 'zod';
import { time } from '../../core/fields.ts';
import { iso } from '../../core/format.ts';
import { each, epochSeconds } from '../../core/metric.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Feature } from '../feature.ts';
import { certificateProbe } from './probes.ts';
import { expiring } from './rules.ts';

const thresholds = {
  certificateWarningDays: [30, 'Days before a certificate expires'],
  certificateCriticalDays: [7, 'Days before a certificate expires'],
} as const;

const findings = {
  'certificate-expiring': { rule: expiring, impact: 'risk', restsOn: ['certificate'] },
  'certificate-expired': { impact: 'outage', restsOn: ['certificate'] },
} as const;

const kinds = {
  /** The subject is a member's or an API server's ID, `cluster` or `planeprobe`; `peer` says which certificate. */
  certificate: z.object({ expiresAt: time }),
};

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof kinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

const certificate = each((report) => report.certificates, { subject: (c) => c.subject, name: (c) => c.name });

export const certificates: Feature = {
  kinds,
  probes: [certificateProbe],
  thresholds,
  measure: ({ evidence, topology }) => ({
    certificates: evidence
      .each('certificate')
      .flatMap(({ subject, peer = '', value }) =>
        value ? { subject: labelOf(topology, subject), name: peer, expiresAt: iso(value.expiresAt) } : [],
      ),
  }),
  findings,
  metrics: [
    certificate('certificate_expiry_timestamp_seconds', 'When each certificate expires', (c) =>
      epochSeconds(c.expiresAt),
    ),
  ],
};
