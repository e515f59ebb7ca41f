import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

/** Captured from the lab's API servers, under the clients of test/lab/faults/clients.ts. */
export function captured(name: string): string {
  const bytes = readFileSync(new URL(`../../fixtures/clients/${name}`, import.meta.url));
  return String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes);
}

export const culprit = 'system:serviceaccount:backup:sync';
export const victim = 'system:serviceaccount:shop:web';
