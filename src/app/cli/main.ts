#!/usr/bin/env node
import { CommanderError } from 'commander';
import type { TargetOptions } from '../../core/config/flags.ts';
import { InputError, codeOf, messageOf } from '../../core/errors.ts';
import { exit, program, safe } from './program.ts';

const unusable = 3;

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    exit(error.exitCode === 0 ? 0 : unusable);
    return;
  }
  const message = error instanceof InputError ? error.message : `internal error: ${messageOf(error)}`;
  process.stderr.write(`planeprobe: ${safe(message)}\n`);
  if (process.env.PLANEPROBE_DEBUG) console.error(error);
  exit(unusable);
}

// Node.js would exit with 1, which means a warning.
process.on('uncaughtException', fail);

// A reader that has had enough, such as `head`, is no failure.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') fail(error);
});

const isPlugin = /\bkubectl-planeprobe(?:\.js)?$/.test(process.argv[1] ?? '');
if (isPlugin) {
  program.name('kubectl planeprobe').hook('preAction', async (_program, command) => {
    const options = command.optsWithGlobals<TargetOptions>();
    const takesTarget = command.options.some(({ long }) => long === '--kubeconfig');
    if (!takesTarget || options.config !== undefined || 'prometheus' in options) return;
    const target = (await import('./kubectl-plugin.ts')).kubectlTarget(options);
    for (const [name, value] of Object.entries(target)) command.setOptionValue(name, value);
  });
}

// `kubectl planeprobe`, alone or with flags, is a check.
const typed = process.argv.slice(2);
const implied = isPlugin && /^(?:$|--(?!help|version)|-o)/.test(typed[0] ?? '') ? ['check'] : [];
await program.parseAsync([...implied, ...typed], { from: 'user' }).catch(fail);
