import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Source } from './catalog.ts';

export const cacheDir = fileURLToPath(new URL('../../../.cache/lab', import.meta.url));

function call(file: string, args: string[], cwd?: string): string {
  const env = { ...process.env, LC_ALL: 'C' };
  return execFileSync(file, args, {
    cwd,
    env,
    encoding: 'utf8',
    stdio: 'pipe',
    timeout: 300_000,
    maxBuffer: 2 ** 26,
  });
}

/** The mirror and release that this machine installs from. */
function ownArchive(): { mirror: string; release: string } {
  const release = /^VERSION_CODENAME="?(\w+)/m.exec(readFileSync('/etc/os-release', 'utf8'))?.[1];
  const targets = call('apt-get', [
    'indextargets',
    '--no-release-info',
    '--format',
    '$(RELEASE) $(REPO_URI)',
  ]);
  const mirrors = targets
    .split('\n')
    .flatMap((line) => (line.startsWith(`${release} `) ? line.split(' ').slice(1) : []));
  // Vendors' repositories reuse the release's name, but rarely the archive's path.
  const mirror = mirrors.find((url) => /^\w+:\/\/[^/]+\/(debian|ubuntu)\/?$/.test(url)) ?? mirrors[0];
  if (!release || !mirror) throw new Error("no mirror in this machine's apt sources");
  return { mirror, release };
}

function fromApt(packages: string[], suite: string | undefined, work: string, into: string): void {
  mkdirSync(join(work, 'lists/partial'), { recursive: true });
  // Private lists need no root and leave the system's own untouched.
  const options = [
    `Dir::State::lists=${work}/lists`,
    `Dir::Cache=${work}`,
    'Debug::NoLocking=1',
    'Acquire::Languages=none',
  ];
  if (suite) {
    const { mirror, release } = ownArchive();
    const keyring = '/usr/share/keyrings/debian-archive-keyring.gpg';
    const signed = existsSync(keyring) ? `[signed-by=${keyring}] ` : '';
    // Ubuntu has no Debian suites; its own release may still hold the right version.
    const line = mirror.includes('ubuntu')
      ? `${mirror} ${release} universe`
      : `${signed}${mirror} ${suite} main`;
    writeFileSync(join(work, 'sources.list'), `deb ${line}\n`);
    options.push(`Dir::Etc::sourcelist=${work}/sources.list`, 'Dir::Etc::sourceparts=-');
  }
  const apt = (...args: string[]) =>
    call('apt-get', [...options.flatMap((o) => ['-o', o]), '-q', ...args], work);
  try {
    apt('update');
  } catch {
    // One broken third-party source fails the update. If ours is missing too, the download says so.
  }
  const simulation = suite ? '' : apt('install', '--simulate', '--no-install-recommends', ...packages);
  const lacking = [...simulation.matchAll(/^Inst (\S+) \(/gm)].map((match) => match[1]!);
  apt('download', ...new Set([...packages, ...lacking]));
  for (const deb of readdirSync(work).filter((file) => file.endsWith('.deb')))
    call('dpkg', ['-x', deb, into], work);
}

/** Fills `.cache/lab/BUNDLE`. It appears whole or not at all, so parallel test files cannot see half of one. */
export function fetchBundle(bundle: string, source: Source): void {
  mkdirSync(cacheDir, { recursive: true });
  const work = mkdtempSync(join(cacheDir, '.fetch-'));
  const [into, target] = [join(work, 'root'), join(cacheDir, bundle)];
  try {
    if (source.from === 'apt') fromApt(source.packages, source.suite, work, into);
    if (source.from === 'conda') {
      call('micromamba', [
        'create',
        '-qy',
        '-p',
        into,
        '--override-channels',
        '-c',
        'conda-forge',
        ...source.specs,
      ]);
    }
    renameSync(into, target);
  } catch (error) {
    if (!existsSync(target)) throw error;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
