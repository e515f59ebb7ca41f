import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { kubectlTarget } from '../../../src/app/cli/kubectl-plugin.ts';

const dir = mkdtempSync(join(tmpdir(), 'planeprobe-plugin-'));
afterAll(() => rmSync(dir, { recursive: true }));
const files = {
  a: 'current-context: a\ncontexts: [{ name: a }]',
  b: 'current-context: b\ncontexts: [{ name: b }]',
  picksB: 'current-context: b',
  empty: '',
};
for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
const listing = (names: string) => ({ KUBECONFIG: names.replace(/\w+/g, (name) => join(dir, name)) });

test.each([
  ['a:b', {}, 'a'],
  ['absent::empty:b:a', {}, 'b'],
  ['picksB:a:b', {}, 'b'],
  ['a:b', { context: 'b' }, 'b'],
  ['a', { kubeconfig: join(dir, 'b') }, 'b'],
])('KUBECONFIG=%s with %j gives %s', (names, typed, name) => {
  expect(kubectlTarget(typed, listing(names))).toEqual({ kubeconfig: join(dir, name), context: name });
});

test.each([
  ['absent', 'no kubeconfig'],
  ['empty', 'no current context'],
  ['picksB:a', 'no context "b"'],
])('KUBECONFIG=%s is refused: %s', (names, message) => {
  expect(() => kubectlTarget({}, listing(names))).toThrow(message);
});
