// Fetches every program of the lab ahead of the tests.
//   tsx test/lab/install.ts [--system] [PROGRAM...]
// --system first installs debian-packages.txt, which takes root.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { catalog, type Program } from './programs/catalog.ts';
import { findProgram } from './programs/find.ts';

function installDebianPackages(): void {
  const lacking = readFileSync(new URL('debian-packages.txt', import.meta.url), 'utf8')
    .split('\n')
    .filter(Boolean)
    .filter(
      (name) => String(spawnSync('dpkg-query', ['-Wf', '${db:Status-Status}', name]).stdout) !== 'installed',
    );
  if (lacking.length === 0) return;

  // Debian starts a daemon when it is installed, unless this hook forbids it.
  const hook = '/usr/sbin/policy-rc.d';
  const ours = !existsSync(hook);
  if (ours) writeFileSync(hook, '#!/bin/sh\nexit 101\n', { mode: 0o755 });
  try {
    const options = { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } } as const;
    // A broken third-party source fails the update, but not the install.
    spawnSync('apt-get', ['update', '-qq'], options);
    execFileSync('apt-get', ['install', '-qqy', '--no-install-recommends', ...lacking], options);
  } finally {
    if (ours) rmSync(hook);
  }
}

const { values, positionals } = parseArgs({
  options: { system: { type: 'boolean' } },
  allowPositionals: true,
});
const unknown = positionals.filter((name) => !(name in catalog));
if (unknown.length > 0) {
  console.error(`Unknown program ${unknown.join(', ')}. The lab knows: ${Object.keys(catalog).join(' ')}`);
  process.exit(2);
}

if (values.system) installDebianPackages();
const names = (positionals.length > 0 ? positionals : Object.keys(catalog)) as Program[];
const missing = names.map(findProgram).filter((found) => found instanceof Error);
for (const error of missing) console.error(`lab: ${error.message}`);
console.error(`lab: ${names.length - missing.length} of ${names.length} programs are ready`);
// Outside CI the tests skip what is missing, so it is no failure here.
if (missing.length > 0 && process.env.CI === 'true') process.exitCode = 1;
