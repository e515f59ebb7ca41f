import { chmod, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };

// A test run names a folder of its own, so that it never replaces files under a running program.
const outdir = process.argv[2] ?? 'dist';

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: { planeprobe: 'src/cli/main.ts', 'history-worker': 'src/history/worker.ts' },
  outdir,
  bundle: true,
  // One chunk per command keeps each from loading the others' libraries.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // What is not a dependency is bundled: the kubeconfig loader, without the rest of its 80 MB package.
  external: Object.keys(manifest.dependencies),
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
await chmod(`${outdir}/planeprobe.js`, 0o755);
