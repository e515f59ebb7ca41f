// A kubeadm lab to work in by hand. It ends after MINUTES, on Ctrl-C, or when COMMAND does.
//   npm run lab -- MINUTES [COMMAND...]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shlex';
import build from '../../support/build.ts';
import { startKubeadmLab } from './kubeadm-lab.ts';
import { paths } from './layout.ts';

const [minutes, file, ...args] = process.argv.slice(2);
if (!(Number(minutes) > 0 && Number(minutes) <= 240)) {
  console.error('Usage: npm run lab -- MINUTES [COMMAND...]   (at most 240 minutes)');
  process.exit(2);
}

process.on('exit', build());
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => process.exit(130));
const lab = await startKubeadmLab();
const cases = [lab.ops, ...lab.nodes].map(
  ({ name, prefix }) => `  ${name}) shift; exec ${prefix.map(quote).join(' ')} bash -c "\${*:-bash}" ;;\n`,
);
const usage = '  *) echo "Usage: on HOST [COMMAND]" >&2; exit 2 ;;\n';
const on = lab.scope.write('bin/on', `#!/bin/bash\ncase $1 in\n${cases.join('')}${usage}esac\n`, 0o755);
console.error(`lab: up for ${minutes} minutes, as process ${process.pid}. Try:
  ${on} ops kubectl get nodes
  ${on} ops ${paths.planeprobe} check --config ${paths.config}`);

const ends: Promise<unknown>[] = [sleep(Number(minutes) * 60_000, [file ? 124 : 0])];
if (file) {
  const env = { ...process.env, PATH: `${join(lab.dir, 'bin')}:${process.env.PATH}` };
  const child = spawn(file, args, { env, stdio: 'inherit' });
  const withdraw = lab.scope.undo(`end ${child.pid}`);
  ends.push(once(child, 'exit').finally(withdraw));
}
const [code] = (await Promise.race(ends)) as [number | null];
await lab.stop();
process.exit(code ?? 1);
