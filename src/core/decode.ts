import { readFileSync } from 'node:fs';
import { DecodeStream, decodeBuffer } from 'encoding-sniffer';

// UTF-8, unless a byte order mark says otherwise, as in what PowerShell saves.
const encoding = { transportLayerEncodingLabel: 'utf-8', maxBytes: 3 };

export function decodeText(content: Buffer): string {
  return decodeBuffer(content, encoding);
}

/** For every file that a user saves. */
export function readText(path: string): string {
  return decodeText(readFileSync(path));
}

export function decodeStream(): DecodeStream {
  return new DecodeStream(encoding);
}
