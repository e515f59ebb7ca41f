import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { generatedFiles } from '../../../scripts/generate/files.ts';
import { packagePath } from '../../../src/package-root.ts';
import { needs, program, run } from '../../lab/index.ts';

test.each(await generatedFiles())('%s is current; if not, run `npm run generate`', (path, content) => {
  expect(readFileSync(packagePath(path), 'utf8')).toBe(content);
});

describe.runIf(needs('shellcheck'))('the forced command', () => {
  test('is clean POSIX sh', async () => {
    const script = packagePath('playbooks/ansible/roles/planeprobe_host/files/planeprobe-host');
    const result = await run([program('shellcheck'), '--severity=warning', script], { check: false });
    expect(result).toMatchObject({ code: 0, stdout: '' });
  });
});
