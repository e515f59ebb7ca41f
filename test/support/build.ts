import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** Builds the program into a folder of this run's own, for this process and its children. Returns the clean-up. */
export default function build() {
  const folder = `dist-${process.pid}`;
  execFileSync(process.execPath, ['scripts/build.js', folder], { cwd: root, stdio: 'inherit' });
  process.env.PLANEPROBE_UNDER_TEST = `${root}${folder}/planeprobe.js`;
  return () => rmSync(`${root}${folder}`, { recursive: true, force: true });
}
