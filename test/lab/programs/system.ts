import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { catalog, type Entry, type Program } from './catalog.ts';
import { onSystem } from './find.ts';

/** Without these, Debian starts a daemon such as sshd when it is installed, and again at every boot. */
const policies = {
  '/usr/sbin/policy-rc.d': '#!/bin/sh\nexit 101\n',
  '/run/systemd/system-preset/00-planeprobe-lab.preset': 'disable *\n',
};

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];

function lackingPackages(entry: Entry): string[] {
  const { source } = entry;
  const belongs = source.from === 'system' || (source.from === 'apt' && source.onHosts);
  return belongs && !onSystem(entry) ? source.packages : [];
}

/** Installs those of the programs that cannot run from the cache. It takes root. False if apt-get failed. */
export function installOnSystem(names: Program[]): boolean {
  const lacking = [...new Set(names.flatMap((name) => lackingPackages(catalog[name])))].sort();
  if (lacking.length === 0 || !existsSync('/usr/bin/apt-get')) return true;
  console.error(`lab: installing on this system, with their services off: ${lacking.join(' ')}`);

  const ours = Object.entries(policies).filter(([path]) => !existsSync(path));
  // Ctrl-C ends apt-get. This process stays to take the policies away.
  const stay = () => {};
  for (const signal of signals) process.on(signal, stay);
  try {
    for (const [path, text] of ours) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    const apt = (...args: string[]) =>
      spawnSync('apt-get', ['-qq', ...args], { env, stdio: ['ignore', 'ignore', 'inherit'] });
    // A broken third-party source fails the update, but not the install.
    if (apt('update').signal) return false;
    return apt('install', '--no-install-recommends', '--no-remove', ...lacking).status === 0;
  } finally {
    for (const [path] of ours) rmSync(path, { force: true });
    for (const signal of signals) process.off(signal, stay);
  }
}
