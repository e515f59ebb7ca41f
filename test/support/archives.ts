import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { program } from '../lab/programs/find.ts';

type Files = Record<string, string | string[] | Buffer>;

/** A temporary folder with these files, which goes with the test. */
export function folderOf(files: Files): string {
  const folder = mkdtempSync(join(tmpdir(), 'planeprobe-files-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), Array.isArray(content) ? `${content.join('\n')}\n` : content);
  }
  return folder;
}

/** Made by the system's tar, as the collectors make theirs. */
export function tarOf(files: Files, ...flags: string[]): Buffer {
  return execFileSync('tar', ['-c', '--sort=name', ...flags, '-C', folderOf(files), '.'], { maxBuffer: 1e9 });
}

/** Streamed, so that each entry's size follows its data, as in what Go programs write. */
export function zipOf(files: Files, ...flags: string[]): Buffer {
  return execFileSync(program('zip'), ['-qr', ...flags, '-', '.'], { cwd: folderOf(files), maxBuffer: 1e9 });
}
