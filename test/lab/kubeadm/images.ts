// No registry is at hand, so the lab packs its programs into images itself.
import { createHash } from 'node:crypto';
import {
  createReadStream,
  existsSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { cacheDir } from '../programs/fetch.ts';
import { program } from '../programs/find.ts';
import { run } from '../run.ts';

export const imageRepository = 'localhost/k8s';
export const imageFolder = join(cacheDir, 'images');
/** On every node: a static busybox that sleeps unless it is given a command. */
export const busyboxImage = `${imageRepository}/busybox:lab`;

// Process 1 ignores SIGTERM unless it has a handler, and its pod would take 30 s to go.
const sleepForever = 'trap exit TERM; sleep 2147483647 & wait';

async function addPrograms(root: string, programs: string[]): Promise<void> {
  const bin = join(root, 'usr/local/bin');
  for (const folder of [bin, join(root, 'tmp')]) mkdirSync(folder, { recursive: true });
  await run(['cp', '-L', ...programs, bin]);
  // Kubernetes' programs need the loader, and ldd does not say so. It does of the shell.
  const { stdout } = await run(['ldd', '/bin/sh', ...programs], { check: false });
  const libraries = new Set(stdout.match(/\/\S+(?= \(0x)/g));
  if (libraries.size > 0) await run(['cp', '-L', '--parents', ...libraries, root]);

  if (!existsSync(join(bin, 'busybox'))) return;
  symlinkSync('usr/local/bin', join(root, 'bin'));
  const applets = (await run([join(bin, 'busybox'), '--list'])).stdout.trim().split('\n');
  for (const applet of applets.filter((name) => name !== 'busybox'))
    symlinkSync('busybox', join(bin, applet));
}

/** Writes the image as `docker save` would, unless it is in the cache. Returns the archive's name in `imageFolder`. */
async function image(
  tag: string,
  programs: string[],
  start: { Entrypoint?: string[]; Cmd?: string[] } = {},
): Promise<string> {
  const name = `${basename(tag).replace(':', '-')}.tar`;
  if (existsSync(join(imageFolder, name))) return name;
  mkdirSync(imageFolder, { recursive: true });
  const cwd = mkdtempSync(join(imageFolder, '.build-'));
  try {
    await addPrograms(join(cwd, 'root'), programs);
    await run(['tar', '-cf', 'layer.tar', '-C', 'root', '.'], { cwd });
    const digest = createHash('sha256');
    await pipeline(createReadStream(join(cwd, 'layer.tar')), digest);
    const config = {
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      os: 'linux',
      config: { Env: ['PATH=/usr/local/bin'], ...start },
      rootfs: { type: 'layers', diff_ids: [`sha256:${digest.digest('hex')}`] },
    };
    const manifest = [{ Config: 'config.json', RepoTags: [tag], Layers: ['layer.tar'] }];
    writeFileSync(join(cwd, 'config.json'), JSON.stringify(config));
    writeFileSync(join(cwd, 'manifest.json'), JSON.stringify(manifest));
    await run(['tar', '-cf', name, 'manifest.json', 'config.json', 'layer.tar'], { cwd });
    renameSync(join(cwd, name), join(imageFolder, name));
    return name;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** What every node needs. */
export function nodeImages(): Promise<string[]> {
  const busybox = [program('busybox')];
  // With an argument it ends, which the health check of `kubeadm upgrade` waits for.
  const pause = { Entrypoint: ['sh', '-c', `[ $# = 0 ] || exit 0; ${sleepForever}`, 'pause'] };
  return Promise.all([
    image(busyboxImage, busybox, { Cmd: ['sh', '-c', sleepForever] }),
    ...['3.10', '3.10.1'].map((version) => image(`${imageRepository}/pause:${version}`, busybox, pause)),
  ]);
}

export function etcdImage(tag: string): Promise<string> {
  const programs = (['etcd', 'etcdctl', 'etcdutl'] as const).map((name) => program(`${name}@3.5-late`));
  return image(`${imageRepository}/etcd:${tag}`, programs);
}

/** From the paths of the API server, the controller manager and the scheduler. */
export const controlPlaneImages = (programs: string[], version: string): Promise<string[]> =>
  Promise.all(programs.map((path) => image(`${imageRepository}/${basename(path)}:${version}`, [path])));
