import { chmod, cp, readFile, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { bundledPackages, noticesFor, sbomFor } from './notices.js';

// A test run names a folder of its own, so that it never replaces files under a running program.
// The soak also names its own entry.
const [outdir = 'dist', entry = 'src/app/cli/main.ts'] = process.argv.slice(2);

/** Changes one file of a library on its way into the bundle, and fails if an upgrade has moved what it changes. */
function edit(filter, pattern, replacement) {
  const load = async ({ path }) => {
    const source = await readFile(path, 'utf8');
    const contents = source.replace(pattern, replacement);
    if (contents === source) throw new Error(`${path} no longer holds ${pattern}`);
    return { contents };
  };
  return { name: filter.source, setup: ({ onLoad }) => onLoad({ filter }, load) };
}

const plugins = [
  // etcd3 reads its .proto files when it loads, from a folder above its own.
  edit(/etcd3.lib.connection-pool\.js$/, '/../proto/', '/proto/'),
];

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { planeprobe: entry, 'history-worker': 'src/outputs/history/worker.ts' },
  outdir,
  bundle: true,
  // One chunk per command keeps each from loading the others' libraries.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // What is not a dependency is bundled, so an install gets the versions that were tested and runs no script.
  // ssh2 does without its two native add-ons.
  external: [...Object.keys(manifest.dependencies), 'cpu-features', '*.node'],
  plugins,
  define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  // V8 keeps the source in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'external',
  metafile: true,
  logLevel: 'warning',
});
await cp('node_modules/etcd3/proto', `${outdir}/proto`, { recursive: true });
const packages = await bundledPackages(metafile);
await writeFile(`${outdir}/THIRD-PARTY-NOTICES.txt`, noticesFor(packages));
await writeFile(`${outdir}/planeprobe.cdx.json`, sbomFor(packages));
await chmod(`${outdir}/planeprobe.js`, 0o755);
// The program knows by this name that kubectl runs it.
await writeFile(`${outdir}/kubectl-planeprobe.js`, "#!/usr/bin/env node\nimport './planeprobe.js';\n", {
  mode: 0o755,
});
