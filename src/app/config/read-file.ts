import { createReadStream } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LineCounter, isMap, isNode, isScalar, parseDocument } from 'yaml';
import type { Document, YAMLError } from 'yaml';
import { decodeText } from '../../core/decode.ts';
import { fileProblem, InputError, messageOf } from '../../core/errors.ts';
import type { Origin } from './resolve.ts';

const maxBytes = 2 ** 20;

/** Where the key at `path` starts, or else the nearest thing around it that the file has. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const pair = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))
    : undefined;
  const node = pair?.key ?? document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

export function dotted(path: PropertyKey[]): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .slice(1);
}

function reasonOf({ code, message }: YAMLError, line: string): string {
  if (code === 'MULTIPLE_DOCS') return 'a config is one document';
  if (line.includes('\u00a0')) return 'the line holds a no-break space, as text copied from a web page does';
  if (line.startsWith('```')) return 'remove the ``` lines around it';
  return message.replace(/(?:: | ")[^]*/, '');
}

const optionalSections = /^(?:thresholds|throughput|workloads|hosts|log|web|etcd|ssh|kubernetes|prometheus)$/;

/** A section whose lines are all commented out is as good as absent. */
function withoutEmptySections(key: unknown, value: unknown): unknown {
  return value === null && optionalSections.test(String(key)) ? undefined : value;
}

export async function readConfigFile(file: string): Promise<{ settings: object } & Origin> {
  const content = await buffer(createReadStream(file, { end: maxBytes })).catch((error: unknown) => {
    throw new InputError(`--config: cannot read ${file}: ${fileProblem(error)}`);
  });
  if (content.length > maxBytes) throw new InputError(`${file}: a config may be at most 1 MiB`);
  const lineCounter = new LineCounter();
  const text = decodeText(content).replace(/\r\n?/g, '\n');
  // A pretty error would quote the line, which may hold a password.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) {
    const line = text.split('\n')[lineCounter.linePos(error.pos[0]).line - 1] ?? '';
    const reason = reasonOf(error, line);
    throw new InputError(`${at(error.pos[0])}: not valid YAML: ${reason}`);
  }
  if (!isMap(document.contents)) {
    throw new InputError(
      `${file}: expected YAML with a "clusters" list; \`planeprobe init\` writes an example`,
    );
  }
  try {
    return {
      settings: document.toJS({ maxAliasCount: 5000, reviver: withoutEmptySections }) as object,
      folder: dirname(resolve(file)),
      place: (path) => `${at(offsetOf(document, path))}: ${dotted(path)}`,
    };
  } catch (cause) {
    throw new InputError(`${file}: not valid YAML: ${messageOf(cause).replace(/: [^]*/, '')}`);
  }
}
