import { z } from 'zod';
import { time } from './fields.ts';
import type { Kinds } from './registry.ts';

export type Kind = keyof Kinds;
export type Value<K extends Kind> = z.infer<Kinds[K]>;

export const missingSchema = z.object({
  reason: z.enum([
    'refused', // the host is there and nothing listens
    'timeout',
    'unreachable', // no route, no such name, or the connection broke
    'tls',
    'login',
    'denied', // logged in, but not allowed
    'host-key',
    'no-leader', // an etcd member that runs, but cannot answer this without a leader
    'absent', // the thing asked for does not exist there
    'invalid', // an answer that makes no sense, or is too large
    'failed',
  ]),
  /** One sentence for people, with the fix where known. Never a credential. */
  detail: z.string(),
});
export type Missing = z.infer<typeof missingSchema>;

export const stampSchema = z.object({
  subject: z.string(),
  /** The other end of a path, or whatever else tells apart several series of one subject. */
  peer: z.string().optional(),
  from: time,
  to: time,
  /** The probe's name, or `file:line`. */
  source: z.string(),
  /** After this it no longer describes the present. Absent for files, which do not age. */
  expiresAt: time.optional(),
});
type Stamp = z.infer<typeof stampSchema>;

export type Measured<K extends Kind> = Stamp & { kind: K; value: Value<K>; missing?: undefined };
export type Unmeasured<K extends Kind> = Stamp & { kind: K; value?: undefined; missing: Missing };
export type Observed<K extends Kind> = Measured<K> | Unmeasured<K>;
export type Observation = { [K in Kind]: Observed<K> }[Kind];

/** Observations with one key form a series in time. */
export function seriesKey(kind: Kind, subject: string, peer = ''): string {
  return `${kind}\0${subject}\0${peer}`;
}

/** The detail of a 403 to `system:anonymous`. No grant mends it. */
export const arrivedAnonymous =
  'the request arrived with no login (403): give the kubeconfig one, or let no balancer or proxy end TLS before a client certificate';
