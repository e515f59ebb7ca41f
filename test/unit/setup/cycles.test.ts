import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

test.each([
  ["import { a } from './a.ts';\nexport const c = () => a;", 1],
  ["import './a.ts';\nexport const c = 1;", 1],
  ["export { a as c } from './a.ts';", 1],
  ["export const c = () => import('./a.ts');", 1],
  ["import type { a } from './a.ts';\nexport const c: typeof a = 1;", 0],
  ['export const c = 1;', 0],
])('the check for import cycles, where a imports b, b imports c, and c is %j, exits %i', (text, code) => {
  const folder = mkdtempSync(join(tmpdir(), 'cycles-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'a.ts'), "import { b } from './b.ts';\nexport const a = b;");
  writeFileSync(join(folder, 'b.ts'), "import { c } from './c.ts';\nexport const b = c;");
  writeFileSync(join(folder, 'c.ts'), text);
  const { status, stderr } = spawnSync(process.execPath, ['scripts/check-cycles.js', folder], {
    encoding: 'utf8',
  });
  expect([status, stderr.includes('Import cycle')]).toEqual([code, code === 1]);
});
