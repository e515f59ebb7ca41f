// Lets `npm test` and `npm run demo` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  process.exitCode = spawnSync('npm', ['ci', '--include=dev'], { stdio: 'inherit' }).status ?? 1;
}
