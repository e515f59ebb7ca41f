import { z } from 'zod';
import { clusterSchema, file, schedule } from '../../core/config/schema.ts';
import { hostNames, listen, retention } from '../../core/config/values.ts';
import type { Thresholds } from '../../core/thresholds.ts';
import { thresholdTable } from '../../features/features.ts';

const thresholdsSchema = z.strictObject(
  Object.fromEntries(
    Object.entries(thresholdTable).map(([name, [value, origin]]) => [
      name,
      z.number().positive().default(value).describe(origin),
    ]),
  ) as Record<keyof Thresholds, z.ZodDefault<z.ZodNumber>>,
);

const web = z.strictObject({
  tls: z.strictObject({ cert: file, key: file }).optional().describe('Serve HTTPS'),
  basicAuth: z
    .strictObject({ user: z.string().regex(/^[^:]+$/, 'expected a name with no colon'), passwordFile: file })
    .optional(),
  bearerTokenFile: file.optional().describe('One token a line. With basicAuth too, either one is enough'),
  allowAnonymous: z.boolean().optional().describe('Serve off loopback with no login'),
  allowedHosts: hostNames.optional().describe('The names to answer to, besides localhost and IP addresses'),
});

export const configSchema = z.strictObject({
  listen: listen.prefault('127.0.0.1:9847'),
  web: web.prefault({}),
  schedule: schedule.default('*/15 * * * * *'),
  dataDir: file.optional().describe('History and approvals. Default: $XDG_STATE_HOME/planeprobe'),
  retention: retention.prefault('30d').describe('How long history is kept, in h, d or w'),
  clusters: z
    .array(clusterSchema.extend({ thresholds: thresholdsSchema.prefault({}) }))
    .min(1)
    .max(500),
});

export type Config = z.infer<typeof configSchema> & { dataDir: string };

export type WebConfig = z.infer<typeof web>;
