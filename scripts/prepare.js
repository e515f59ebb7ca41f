import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { copyDependencies } from './dependencies.js';

const npm = (...args) =>
  execFileSync('npm', args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

// For `npm install --global git+URL`, npm means to install the devDependencies into its clone, but passes --global on.
// That links the clone into the global folder instead, where the real install would land in it and be deleted with it.
if (!existsSync('node_modules/esbuild')) {
  // This is that inner install. npm runs this script again when it packs the clone.
  if (process.env._PACOTE_NO_PREPARE_) process.exit(0);
  npm('ci', '--global=false', '--location=project', '--prefix=.', '--include=dev', '--ignore-scripts');
  const installed = join(npm('root', '--global').trim(), 'planeprobe');
  const linked = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (linked && /git-clone/.test(process.cwd()) && realpathSync(installed) === process.cwd()) {
    rmSync(installed);
    // The link took the place of the folder into which npm had unpacked these.
    copyDependencies(installed);
  }
}
await import('./build.js');
