import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { observe } from '../../../src/sources/files/observe.ts';
import { observationSchema } from '../../../src/sources/observation-schema.ts';

export const clock = Date.parse('2026-12-25T09:00:00Z');

export const fixture = (name: string) =>
  readFileSync(new URL(`../../fixtures/provisioning/${name}`, import.meta.url), 'utf8');

const source = (name: string, text: string | Buffer) => ({
  name,
  size: null,
  open: () => Readable.from([Buffer.from(text)]),
});

/** The way of `planeprobe analyze`, from bytes to the report. One text alone is named `in`. */
export async function analyzed(files: string | Buffer | Record<string, string>, baseline?: string) {
  const named = typeof files === 'string' || Buffer.isBuffer(files) ? { in: files } : files;
  const { input, uses } = await observe({
    sources: Object.entries(named).map(([name, text]) => source(name, text)),
    baseline: baseline === undefined ? undefined : source('baseline', baseline),
    clock,
  });
  for (const item of input.observations) observationSchema.parse(item);
  const report = diagnose(input);
  const run = input.observations.find((item) => item.kind === 'kubespray-log')?.value?.run;
  const found = report.findings.map(
    ({ id, subject, severity, role }) => `${id} ${subject} ${severity} ${role}`,
  );
  return { ...report, run, found, uses, everything: JSON.stringify([input, report]) };
}
