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
  tls: z
    .strictObject({ cert: file.describe('Serve HTTPS with this certificate'), key: file.describe('Its key') })
    .optional(),
  basicAuth: z
    .strictObject({
      user: z
        .string()
        .regex(/^[^:]+$/, 'expected a name with no colon')
        .describe('The user of a login with basic auth'),
      passwordFile: file.describe('One password a line'),
    })
    .optional(),
  bearerTokenFile: file.optional().describe('One token a line. With basicAuth too, either one is enough'),
  allowAnonymous: z.boolean().optional().describe('Serve off loopback with no login'),
  allowedHosts: hostNames.optional().describe('The names to answer to, besides localhost and IP addresses'),
});

export const configSchema = z.strictObject({
  listen: listen
    .prefault('127.0.0.1:9847')
    .describe('Any address but loopback needs a login. Port 0 picks a free port, which the log names'),
  web: web.prefault({}),
  schedule: schedule
    .default('*/15 * * * * *')
    .describe('When rounds run: cron with five or six fields, in local time'),
  dataDir: file
    .optional()
    .describe('History and approvals. Default: $XDG_STATE_HOME/planeprobe, or ~/.local/state/planeprobe'),
  retention: retention
    .prefault('30d')
    .describe('How long history is kept, in h, d or w: 1h to 3650d. Write months as days, such as 180d'),
  clusters: z
    .array(clusterSchema.extend({ thresholds: thresholdsSchema.prefault({}) }))
    .min(1)
    .max(500),
});

export type Config = z.infer<typeof configSchema> & { dataDir: string };

export type WebConfig = z.infer<typeof web>;
