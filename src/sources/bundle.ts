import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { baselineSchema } from '../core/baseline.ts';
import { changeSchema, componentSchema } from '../core/change.ts';
import { resources } from '../core/graph.ts';
import { withNewFields } from '../diagnosis/stored.ts';
import { fileProblem, InputError } from '../core/errors.ts';
import { time } from '../core/fields.ts';
import type { DiagnosisInput } from '../core/input.ts';
import type { SuspectId } from '../core/rule.ts';
import { topologySchema } from '../core/topology.ts';
import { defaultThresholds, suspectTypes } from '../features/features.ts';
import { observationSchema } from './observation-schema.ts';

const format = 'planeprobe-bundle';
const version = 1;

const reference = z.object({ id: z.string(), subject: z.string() });
const dated = z.iso.datetime().nullable().default(null);

const finding = z.object({
  id: z.string(),
  subject: z.string(),
  area: z.enum(['control-plane', 'nodes', 'provisioning']),
  component: componentSchema.optional(),
  resource: z.enum(resources).optional(),
  severity: z.enum(['info', 'warning', 'critical']),
  role: z.enum(['cause', 'suspected', 'symptom', 'incidental']),
  summary: z.string(),
  evidence: z.array(z.string()),
  next: z.string(),
  hosts: z.array(z.string()),
  suspects: z.array(z.enum(Object.keys(suspectTypes) as SuspectId[])),
  explainedBy: z.array(reference).default([]),
  related: z.array(reference),
  sources: z.array(z.string()).default([]),
  began: dated,
  ended: dated,
  since: z.iso.datetime(),
  cleanRounds: z.number(),
  relapses: z.number().optional(),
  unmeasured: z.string().optional(),
});

const bundle = z.object({
  topology: topologySchema.refine(
    ({ members, hosts, apiServers }) => Math.max(members.length, hosts.length, apiServers.length) <= 100,
    'more than 100 members, hosts or API servers',
  ),
  observations: z.array(observationSchema),
  previous: z.array(finding.transform(withNewFields)),
  baseline: baselineSchema.optional(),
  changes: z.array(changeSchema).optional(),
  now: time,
  // A threshold that is newer than the bundle takes its default.
  thresholds: z.record(z.string(), z.number()).transform((saved) => ({ ...defaultThresholds, ...saved })),
});

export function bundleText(input: DiagnosisInput): string {
  return `${JSON.stringify({ format, version, ...input })}\n`;
}

export async function writeBundle(file: string, input: DiagnosisInput): Promise<void> {
  await writeFileAtomic(file, bundleText(input)).catch((error: unknown) => {
    throw new InputError(`cannot write ${file}: ${fileProblem(error)}`);
  });
}

export function isBundle(json: unknown): boolean {
  return z.object({ format: z.literal(format) }).safeParse(json).success;
}

/** `name` is the file's, for messages. */
export function parseBundle(json: unknown, name: string): DiagnosisInput {
  const saved = z.object({ version: z.int() }).safeParse(json).data?.version;
  if (saved !== version) {
    const why =
      saved !== undefined && saved > version
        ? 'from a newer planeprobe: upgrade to read it'
        : 'with no known version';
    throw new InputError(`${name}: a bundle ${why}`);
  }
  const { data, error } = bundle.safeParse(json);
  if (data) return data;
  const [issue] = error.issues;
  throw new InputError(
    `${name}: a damaged bundle, at ${issue?.path.join('.') ?? ''}: ${issue?.message ?? ''}`,
  );
}
