import { Readable } from 'node:stream';
import { observe } from '../../../src/analyze/observe.ts';
import type { Source } from '../../../src/analyze/sources.ts';
import type { Kind, Measured } from '../../../src/observations/observation.ts';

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
