import { z } from 'zod';
import { components } from './graph.ts';
import type { Component } from './graph.ts';

export const componentSchema = z.enum(Object.keys(components) as Component[]);

/** Something that was done to the cluster: a restart, a version, a flag, a member, a cordon, a webhook. */
export const changeSchema = z.object({
  /** When it happened, or else the round that first showed it. */
  at: z.iso.datetime(),
  component: componentSchema,
  /** A host, or the cluster's name. */
  subject: z.string(),
  /** Such as `--audit-log-mode`, `version` or `start`. */
  what: z.string(),
  /** Null where there was or is none, or where only the time is known. Never a secret value. */
  before: z.string().nullable(),
  after: z.string().nullable(),
  /** The field manager, where the API names one. */
  by: z.string().optional(),
  /** All of it as one clause. */
  text: z.string(),
});
export type Change = z.infer<typeof changeSchema>;
