import { readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { analyze } from '../../../src/sources/files/analyze.ts';
import { observe } from '../../../src/sources/files/observe.ts';
import type { Source } from '../../../src/sources/files/sources.ts';
import type { ClusterReport } from '../../../src/core/report.ts';
import type { Kind, Measured } from '../../../src/core/observation.ts';

export const clock = Date.UTC(2026, 5, 1);

export type Files = Record<string, string | string[] | Buffer>;

/** Served in small pieces, so that lines and characters are cut at the seams. */
export function sourcesOf(files: Files, pieceBytes = 509): Source[] {
  return Object.entries(files).map(([name, content]) => {
    const bytes = Buffer.from(Array.isArray(content) ? `${content.join('\n')}\n` : (content as string));
    const pieces = Array.from({ length: Math.ceil(bytes.length / pieceBytes) }, (_, index) =>
      bytes.subarray(index * pieceBytes, (index + 1) * pieceBytes),
    );
    return { name, size: bytes.length, open: () => Readable.from(pieces) };
  });
}

export async function read(files: Files, pieceBytes?: number) {
  const { input, uses } = await observe({ sources: sourcesOf(files, pieceBytes), clock });
  const all = <K extends Kind>(kind: K) =>
    input.observations.filter((item) => item.kind === kind) as Measured<K>[];
  const values = <K extends Kind>(kind: K) => all(kind).map(({ value }) => value);
  return { ...input, uses, all, values };
}

export const report = (files: Files, pieceBytes?: number) =>
  analyze({ sources: sourcesOf(files, pieceBytes), clock });

export const fixture = (path: string) => new URL(`../../fixtures/analyze/${path}`, import.meta.url).pathname;

export const sample = (name: string) => readFileSync(fixture(`pasted/${name}`), 'utf8');

export function folder(path: string): Record<string, Buffer> {
  return Object.fromEntries(
    readdirSync(fixture(path)).map((name) => [name, readFileSync(fixture(`${path}/${name}`))]),
  );
}

export const states = ({ suspects }: ClusterReport) =>
  Object.fromEntries(suspects.map(({ id, state }) => [id, state]));
export const said = ({ findings }: ClusterReport) =>
  findings.map(({ id, subject, role }) => `${id} ${subject} ${role}`);
