import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { quote } from 'shlex';
import { catalog, type Entry, type Program } from './catalog.ts';
import { cacheDir, fetchBundle } from './fetch.ts';

const known = new Map<Program, string | Error>();

function lookIn(folders: string[], { files, version }: Entry): string | undefined {
  return folders
    .flatMap((folder) => files.map((file) => resolve(folder, file)))
    .filter((path) => existsSync(path))
    .find(
      (path) => !version || version.pattern.test(spawnSync(path, version.args, { encoding: 'utf8' }).stdout),
    );
}

/** An unpacked program finds the libraries that were unpacked beside it only through a wrapper. */
function withLibraries(path: string, root: string): string {
  const libraries = ['usr/lib', 'lib']
    .map((folder) => join(root, folder))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name.includes('-linux-'))
        .map((name) => join(folder, name)),
    );
  if (libraries.length === 0) return path;
  const wrapper = join(root, 'wrapped', basename(path));
  if (!existsSync(wrapper)) {
    mkdirSync(join(root, 'wrapped'), { recursive: true });
    const script = `#!/bin/sh\nLD_LIBRARY_PATH=${quote(libraries.join(':'))} exec ${quote(path)} "$@"\n`;
    writeFileSync(wrapper, script, { mode: 0o755 });
  }
  return wrapper;
}

function howToGet({ source }: Entry): string {
  if (source.from === 'conda')
    return `put it on PATH, or install micromamba, which fetches it from conda-forge`;
  if (source.from === 'apt' && source.suite)
    return `put that version on PATH (Debian ${source.suite} has it)`;
  return `apt-get install ${source.packages.join(' ')}`;
}

function locate(name: Program): string | Error {
  const entry: Entry = catalog[name];
  const root = join(cacheDir, entry.bundle);
  const path = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/sbin', '/sbin'];
  const onPath = lookIn(path, entry);
  if (onPath) return onPath;

  let reason = '';
  if (entry.source.from !== 'system' && !existsSync(root)) {
    process.stderr.write(`lab: fetching ${entry.bundle} into .cache/lab\n`);
    try {
      fetchBundle(entry.bundle, entry.source);
    } catch (error) {
      reason = ` (fetching failed: ${String(error).trim().split('\n').at(-1)})`;
    }
  }
  const cached = lookIn(
    ['bin', 'usr/bin', 'usr/sbin'].map((folder) => join(root, folder)),
    entry,
  );
  return cached ? withLibraries(cached, root) : new Error(`${name} is missing${reason}: ${howToGet(entry)}`);
}

/** The program's path, or an error that says how to get it. The first call may download it. */
export function findProgram(name: Program): string | Error {
  const result = known.get(name) ?? locate(name);
  known.set(name, result);
  return result;
}

export function program(name: Program): string {
  const result = findProgram(name);
  if (result instanceof Error) throw result;
  return result;
}

export const hasProgram = (name: Program): boolean => !(findProgram(name) instanceof Error);
