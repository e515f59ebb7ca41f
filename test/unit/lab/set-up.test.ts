import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../../src/package-root.ts';

test('a run ends with the tests that it skipped, and one line for each remedy', () => {
  const root = mkdtempSync(join(tmpdir(), 'planeprobe-skipping-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const skipped = JSON.stringify(packagePath('test/lab/programs/skipped.ts'));
  symlinkSync(packagePath('node_modules'), join(root, 'node_modules'));
  writeFileSync(join(root, 'vitest.config.mjs'), `export default { test: { globalSetup: ${skipped} } };`);
  writeFileSync(
    join(root, 'some.test.mjs'),
    `import { describe, test } from 'vitest';
    import { noteSkip } from ${skipped};
    noteSkip(['kubelet is missing: fetch it', 'root is missing: be root']);
    noteSkip(['helm is missing: fetch it', 'kubelet is missing: fetch it']);
    test('runs', () => {});
    describe.runIf(false)('nodes', () => {
      test('one', () => {});
      describe('inner', () => test('two', () => {}));
    });`,
  );
  const { status, stderr } = spawnSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run'], {
    cwd: root,
    encoding: 'utf8',
  });
  expect(stderr.split('\n').slice(-6)).toEqual([
    'Skipped:',
    '  some.test.mjs: nodes (2)',
    'Because:',
    '  helm, kubelet are missing: fetch it',
    '  root is missing: be root',
    '',
  ]);
  expect(status).toBe(0);
});
