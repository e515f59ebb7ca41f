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
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AptSource, Source } from './catalog.ts';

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

const aptOptions = new Map<string | undefined, string[]>();

/** Private package lists need no root and leave the system's own untouched. A process reads each suite's once. */
function privateLists(suite: string | undefined): string[] {
  const known = aptOptions.get(suite);
  if (known) return known;
  const work = mkdtempSync(join(tmpdir(), 'planeprobe-apt-'));
  process.once('exit', () => rmSync(work, { recursive: true, force: true }));
  mkdirSync(join(work, 'lists/partial'), { recursive: true });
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
  const flags = ['-q', ...options.flatMap((option) => ['-o', option])];
  try {
    call('apt-get', [...flags, 'update']);
  } catch (error) {
    // Among the machine's own sources, one broken third party fails the update but not the download.
    if (suite) throw error;
  }
  aptOptions.set(suite, flags);
  return flags;
}

/** The descriptor on which a program's wrapper opens the unpacked copy of its fixed folder. */
export const folderDescriptor = 9;

/** Rewrites the path inside the program. The new one must be just as long, so it cannot name the cache itself. */
function relocate(program: string, folder: string): void {
  const opened = `/proc/self/fd/${folderDescriptor}`.padEnd(folder.length, '/');
  writeFileSync(program, readFileSync(program, 'latin1').replaceAll(folder, opened), 'latin1');
}

function fromApt({ packages, suite, fixedPath }: AptSource, work: string, into: string): void {
  const apt = (...args: string[]) => call('apt-get', [...privateLists(suite), ...args], work);
  const simulation = suite ? '' : apt('install', '--simulate', '--no-install-recommends', ...packages);
  const lacking = [...simulation.matchAll(/^Inst (\S+) \(/gm)].map((match) => match[1]!);
  apt('download', ...new Set([...packages, ...lacking]));
  for (const deb of readdirSync(work).filter((file) => file.endsWith('.deb')))
    call('dpkg', ['-x', deb, into], work);
  if (fixedPath) relocate(join(into, fixedPath.program), fixedPath.folder);
}

/** Fills `.cache/lab/BUNDLE`. It appears whole or not at all, so parallel test files cannot see half of one. */
export function fetchBundle(bundle: string, source: Source): void {
  mkdirSync(cacheDir, { recursive: true });
  const work = mkdtempSync(join(cacheDir, '.fetch-'));
  const [into, target] = [join(work, 'root'), join(cacheDir, bundle)];
  try {
    if (source.from === 'apt') fromApt(source, work, into);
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
