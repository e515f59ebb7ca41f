import { existsSync } from 'node:fs';

// Under `npm install --global git+URL`, npm runs this in a clone into which it has installed nothing.
// Installing here would not help: npm then links the command to that clone, and deletes it.
if (!existsSync('node_modules/esbuild')) {
  console.error('planeprobe cannot be built without its devDependencies. In a checkout, run `npm ci` first.');
  console.error('From a URL, run `npm pack git+URL`, then `npm install --global ./planeprobe-*.tgz`.');
  process.exit(1);
}
await import('./build.js');
