import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { program } from '../programs/find.ts';
import { run } from '../run.ts';
import type { Scope } from '../scope.ts';

/** The one image on every node: a static busybox that sleeps. It is also the sandbox image. */
export const busyboxImage = 'localhost/busybox:lab';

/** Writes the image as `docker save` would, which takes no builder and no registry. Returns the archive's path. */
export async function buildImage(scope: Scope): Promise<string> {
  const dir = join(scope.dir, 'image');
  const bin = join(dir, 'root/bin');
  mkdirSync(bin, { recursive: true });
  copyFileSync(program('busybox'), join(bin, 'busybox'));
  const applets = (await run([program('busybox'), '--list'])).stdout.trim().split('\n');
  for (const applet of applets.filter((name) => name !== 'busybox'))
    symlinkSync('busybox', join(bin, applet));
  await run(['tar', '-cf', 'layer.tar', '-C', 'root', 'bin'], { cwd: dir });

  const digest = createHash('sha256')
    .update(readFileSync(join(dir, 'layer.tar')))
    .digest('hex');
  const config = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    // Process 1 ignores SIGTERM unless it has a handler, and its pod would take 30 s to go.
    config: {
      Env: ['PATH=/usr/local/bin:/bin'],
      Cmd: ['sh', '-c', 'trap exit TERM; sleep 2147483647 & wait'],
    },
    rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
  };
  const manifest = [{ Config: 'config.json', RepoTags: [busyboxImage], Layers: ['layer.tar'] }];
  writeFileSync(join(dir, 'config.json'), JSON.stringify(config));
  writeFileSync(join(dir, 'manifest.json'), JSON.stringify(manifest));
  await run(['tar', '-cf', 'image.tar', 'manifest.json', 'config.json', 'layer.tar'], { cwd: dir });
  return join(dir, 'image.tar');
}
