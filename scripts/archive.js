// Packs the built program with this Node.js, so that it runs on a Linux host that has neither Node.js nor a network.
//   node scripts/archive.js [FOLDER] [URL]    URL is where the archive will be published, for the krew manifest.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { stringify } from 'yaml';
import manifest from '../package.json' with { type: 'json' };
import { copyDependencies } from './dependencies.js';

const [folder = 'release', url = 'https://example.com/planeprobe'] = process.argv.slice(2);
const arch = { x64: 'amd64' }[process.arch] ?? process.arch;
const name = `planeprobe-${manifest.version}-linux-${arch}`;

const launcher = `#!/bin/sh
here=$(dirname "$(readlink -f "$0")")
case \${0##*/} in kubectl-*) program=kubectl-planeprobe ;; *) program=planeprobe ;; esac
exec "$here/runtime/node" "$here/dist/$program.js" "$@"
`;

function refuse(reason) {
  console.error(`The archive cannot be built: ${reason}.`);
  process.exit(1);
}

if (process.platform !== 'linux') refuse('it takes the Node.js that runs this, so build it on Linux');
if (
  Object.entries(process.config.variables).some(([key, on]) => key.startsWith('node_shared') && on === true)
)
  refuse("this Node.js needs libraries of its distribution. Use the Node.js project's own build");
const licence = ['../LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/node/LICENSE']
  .map((path) => join(dirname(process.execPath), path))
  .find(existsSync);
if (!licence) refuse('the licence of this Node.js, which must ship with it, was not found');

const scratch = mkdtempSync(join(tmpdir(), 'planeprobe-archive-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const root = join(scratch, name);
execFileSync(process.execPath, ['scripts/build.js', join(root, 'dist')], { stdio: 'inherit' });
const shipped = [...manifest.files.filter((path) => path !== 'dist'), 'package.json', 'README.md'];
for (const path of shipped) cpSync(path, join(root, path), { recursive: true, dereference: true });
copyDependencies(root);
cpSync(process.execPath, join(root, 'runtime/node'));
cpSync(licence, join(root, 'runtime/LICENSE'));
// Two files, since krew refuses an archive that holds a link.
for (const command of Object.keys(manifest.bin))
  writeFileSync(join(root, command), launcher, { mode: 0o755 });

mkdirSync(folder, { recursive: true });
const archive = resolve(folder, `${name}.tar.gz`);
execFileSync('tar', ['-czf', archive, '--owner=0', '--group=0', '--mode=u=rwX,go=rX', '-C', scratch, name]);
const sha256 = createHash('sha256').update(readFileSync(archive)).digest('hex');
writeFileSync(`${archive}.sha256`, `${sha256}  ${name}.tar.gz\n`);

const platform = {
  selector: { matchLabels: { os: 'linux', arch } },
  uri: `${url}/${name}.tar.gz`,
  sha256,
  files: [{ from: `${name}/*`, to: '.' }],
  bin: 'kubectl-planeprobe',
};
const spec = {
  version: `v${manifest.version}`,
  shortDescription: 'Say why the control plane is slow',
  description: `${manifest.description}. It changes nothing in a cluster.`,
  platforms: [platform],
};
const plugin = {
  apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
  kind: 'Plugin',
  metadata: { name: 'planeprobe' },
  spec,
};
writeFileSync(join(folder, 'planeprobe.yaml'), stringify(plugin));
console.log(archive);
