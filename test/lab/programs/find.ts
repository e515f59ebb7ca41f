import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { quote } from 'shlex';
import { catalog, type Entry, type Program, type Source } from './catalog.ts';
import { cacheDir, fetchBundle, folderDescriptor } from './fetch.ts';

const known = new Map<Program, string | Error>();
const searchPath = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/sbin', '/sbin'];

function lookIn(folders: string[], { files, version }: Pick<Entry, 'files' | 'version'>): string | undefined {
  return folders
    .flatMap((folder) => files.map((file) => resolve(folder, file)))
    .filter((path) => existsSync(path))
    .find(
      (path) => !version || version.pattern.test(spawnSync(path, version.args, { encoding: 'utf8' }).stdout),
    );
}

/** An unpacked program finds the libraries and data that were unpacked beside it only through a wrapper. */
function wrapped(path: string, root: string, source: Source): string {
  const libraries = ['usr/lib', 'lib']
    .map((folder) => join(root, folder))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name.includes('-linux-'))
        .map((name) => join(folder, name)),
    );
  const fixedPath = source.from === 'apt' && source.fixedPath;
  if (libraries.length === 0 && !fixedPath) return path;
  const wrapper = join(root, 'wrapped', basename(path));
  if (!existsSync(wrapper)) {
    mkdirSync(join(root, 'wrapped'), { recursive: true });
    const data = fixedPath ? ` ${folderDescriptor}<${quote(join(root, fixedPath.folder))}` : '';
    const script = `#!/bin/sh\nLD_LIBRARY_PATH=${quote(libraries.join(':'))} exec ${quote(path)} "$@"${data}\n`;
    writeFileSync(wrapper, script, { mode: 0o755 });
  }
  return wrapper;
}

/** The machine's own copy. */
export const onSystem = (entry: Entry): string | undefined =>
  entry.ignorePath ? undefined : lookIn(searchPath, entry);

function howToGet({ source }: Entry): string {
  if (source.from === 'conda')
    return 'put micromamba on PATH, so that the lab can fetch from conda-forge what Debian lacks';
  if (source.from === 'apt' && source.suite)
    return `put that version on PATH (Debian ${source.suite} has it)`;
  return `as root, apt-get install ${source.packages.join(' ')}`;
}

const canFetch = ({ from }: Source): boolean =>
  from !== 'system' &&
  lookIn(searchPath, { files: [from === 'apt' ? 'apt-get' : 'micromamba'] }) !== undefined;

function locate(name: Program): string | Error {
  const entry: Entry = catalog[name];
  const { source, bundle } = entry;
  const root = join(cacheDir, bundle);
  const own = onSystem(entry);
  if (own) return own;

  let reason = '';
  if (!existsSync(root) && canFetch(source)) {
    process.stderr.write(`lab: fetching ${bundle} into .cache/lab\n`);
    try {
      fetchBundle(bundle, source);
    } catch (error) {
      reason = ` (fetching failed: ${String(error).trim().split('\n').at(-1)})`;
    }
  }
  const folders = source.from === 'system' ? [] : ['bin', 'usr/bin', 'usr/sbin'];
  const cached = lookIn(
    folders.map((folder) => join(root, folder)),
    entry,
  );
  return cached
    ? wrapped(cached, root, source)
    : new Error(`${name} is missing${reason}: ${howToGet(entry)}`);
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
