// Fails if the files of a folder import each other in a circle. Imports of types alone do not count.
// ESLint's no-cycle parses every file again and walks the graph once for each, which is far slower.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

/** Each import is listed, but not followed: every file is an entry point already. */
const listOnly = {
  name: 'list-only',
  setup: ({ onResolve }) =>
    onResolve({ filter: /./ }, ({ kind }) => (kind === 'entry-point' ? null : { external: true })),
};

const [folder = 'src'] = process.argv.slice(2);
const { metafile } = await build({
  entryPoints: readdirSync(folder, { recursive: true }).flatMap((name) =>
    name.endsWith('.ts') ? join(folder, name) : [],
  ),
  outdir: 'unused',
  write: false,
  metafile: true,
  bundle: true,
  plugins: [listOnly],
  format: 'esm',
  logLevel: 'error',
});

const checked = new Set();

function visit(file, path) {
  if (path.includes(file)) {
    console.error(`Import cycle: ${[...path.slice(path.indexOf(file)), file].join(' -> ')}`);
    process.exitCode = 1;
  }
  if (checked.has(file)) return;
  checked.add(file);
  for (const imported of metafile.inputs[file]?.imports ?? [])
    if (imported.path.startsWith('.')) visit(join(dirname(file), imported.path), [...path, file]);
}

for (const file of Object.keys(metafile.inputs)) visit(file, []);
