import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { parseArgs } from 'node:util';
import { join } from 'shlex';
import { targetFlags } from '../../core/config/flags.ts';
import { localPath } from '../../core/config/values.ts';
import type { Plan } from './types.ts';
import { flagsOf } from './words.ts';

const namespaceFile = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

/** How the `plan` or `serve` that offers the command was started. */
export interface Invocation {
  argv: string[];
  env: NodeJS.ProcessEnv;
  pod?: { namespace: string; name: string } | undefined;
}

function thisProcess(): Invocation {
  const { argv, env } = process;
  const inPod = argv.includes('serve') && existsSync(namespaceFile);
  const pod = inPod ? { namespace: readFileSync(namespaceFile, 'utf8').trim(), name: hostname() } : undefined;
  return { argv, env, pod };
}

/** The same target from any folder and any shell. Passwords are left out. */
function targetOf({ argv, env }: Invocation): string[] {
  const flags = [{ name: 'config', flag: '--config', value: '<file>', variable: undefined }, ...targetFlags];
  const options = Object.fromEntries(
    flags.map(({ flag, value }) => [flag.slice(2), { type: value ? 'string' : 'boolean' } as const]),
  );
  const { values } = parseArgs({ args: argv.slice(2), options, strict: false });
  return flags.flatMap(({ name, flag, value, variable }) => {
    const given = values[flag.slice(2)] ?? (variable && !values.config && env[variable]);
    if (!given || name === 'password' || name === 'cluster') return [];
    if (given === true) return flag;
    if (value === '<file>') return [flag, localPath(given, process.cwd())];
    return [flag, given.replace(name === 'user' ? /:.*/s : /(?<=^|,|\/\/)[^/,]*@/g, '')];
  });
}

/** A command that approves the plan as it stands, and never replaces a file. */
export function approveCommand(plan: Plan, dataDir?: string, invocation = thisProcess()): string {
  const { argv, pod } = invocation;
  // From a checkout, an image or npx, it is not on PATH.
  const offPath = /(?:planeprobe\.js|\.bin\/planeprobe)$/.test(argv[1] ?? '');
  const command = join([
    ...(pod ? ['kubectl', 'exec', '-n', pod.namespace, pod.name, '--'] : []),
    ...(offPath ? argv.slice(0, 2) : ['planeprobe']),
    ...['plan', 'approve', plan.id, '--cluster', plan.cluster, ...targetOf(invocation)],
    ...(dataDir ? ['--data-dir', dataDir] : []),
    ...flagsOf(plan),
  ]);
  // A file that is saved in a pod would be out of reach.
  return pod
    ? `(set -C; ${command} > "${plan.kind}-$(date +%s)-${plan.id}.sh")`
    : `${command} --script-dir .`;
}
