// The commands and their flags. docs/commands.md is generated from them.
import { Command, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { knownDistributions } from '../../core/config/distributions.ts';
import type { KnownDistribution } from '../../core/config/distributions.ts';
import { withTarget } from '../../core/config/flags.ts';
import { printable } from '../../core/format.ts';
import { redact } from '../../core/redact.ts';

function output(...formats: string[]): Option {
  return new Option('-o, --output <format>', 'what to print').choices(formats).default('text');
}

/** A connection to a frozen server must not keep the process from ending. */
export function exit(code: number): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit(code)));
}

export function safe(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

/** The name of a misspelt flag does not show whether its value is secret, so the value is always hidden. */
function redactArgument(text: string): string {
  return redact(text.replace(/(?<flag>unknown option '-(?:-[^='\s]*=|[^-']))[^]+'/, "$<flag>[redacted]'"));
}

export const program = new Command('planeprobe')
  .description(
    'Says why a Kubernetes control plane is slow, and what is ruled out. It never changes a cluster.',
  )
  .version(manifest.version)
  .enablePositionalOptions()
  // It repeats what was typed, such as a misspelt --password=...
  .configureOutput({ outputError: (text, write) => write(safe(redactArgument(text))) })
  .exitOverride();

// Each command is imported when it runs, so that none pays for the others' libraries.
withTarget(program.command('check'))
  .description('probe once and print the diagnosis; exits 0 ok, 1 warning, 2 critical, 3 unknown')
  .option('--window <duration>', 'how long to measure (default: 5s; of a Prometheus alone, the last 1m)')
  .option('--at <time>', 'diagnose that time, from the Prometheus alone: 2026-12-24 03:15 (UTC), or -8h')
  .option('--throughput', 'also run iperf3 between the masters, which loads their links')
  .option('--workloads', 'also list the workloads whose replicas all sit on one node')
  .option('--save <file>', 'write the observations as a bundle, which analyze replays')
  .addOption(output('text', 'json', 'html'))
  .action(async (_options, command: Command) => exit(await (await import('./check.ts')).run(command.opts())));

withTarget(program.command('preflight <master>'))
  .description('may this master go down? exits 0 safe, 1 safe with risks, 2 not safe, 3 cannot tell')
  .option('--wait <duration>', 'ask again until it is safe, for at most that long')
  .option('--upgrade <version>', 'also check the way to that version of Kubernetes')
  .addOption(output('text', 'json'))
  .action(async (master: string, _options, command: Command) =>
    exit(await (await import('./preflight.ts')).run(master, command.opts())),
  );

function withPlanOptions(command: Command): Command {
  return withTarget(command)
    .option('--all', 'also defragment members with little to gain')
    .option('--move-leader', "hand leadership to a finished voter before the leader's turn")
    .option('--data-dir <dir>', 'where history and approvals are kept');
}

const plan = withPlanOptions(program.command('plan'))
  .description('print a defrag plan, which it never runs; exits 0 ready or not needed, 2 blocked')
  .addOption(output('text', 'json'))
  .action(async (_options, command: Command) => exit(await (await import('./plan.ts')).run(command.opts())));

function withRepairOptions(command: Command): Command {
  return command.option(
    '--login <user>',
    'the account that the printed commands log in as, with sudo (default: root)',
  );
}

function withRestoreOptions(command: Command): Command {
  return withRepairOptions(command)
    .option('--lost <masters>', 'masters whose data is permanently gone, with commas')
    .option('--from <master>', 'restore on this master, and not on the one that the plan picks')
    .option('--snapshot <file>', "restore this file on that master, and not the master's own data")
    .option('--roll-back', 'go back to the snapshot although quorum holds or may return');
}

function repairCommand(name: string): Command {
  return withTarget(plan.command(name))
    .option('--data-dir <dir>', 'where history and approvals are kept')
    .addOption(
      new Option('-o, --output <format>', 'what to print (default: text)').choices(['text', 'json']),
    );
}

async function runRepair(command: Command, repair: { replace: string } | { restore: true }): Promise<void> {
  const { run } = await import('./plan.ts');
  exit(await run({ ...command.optsWithGlobals(), ...command.opts(), ...repair }));
}

withRepairOptions(repairCommand('replace <master>'))
  .description('print a plan to replace a dead, wiped or diverged master; exits 0 ready, 2 blocked')
  .action((replace: string, _options, command: Command) => runRepair(command, { replace }));

withRestoreOptions(repairCommand('restore'))
  .description('print a plan to restore etcd after quorum is permanently lost; exits 0 ready, 2 blocked')
  .action((_options, command: Command) => runRepair(command, { restore: true }));

withRestoreOptions(withPlanOptions(plan.command('approve <id>')))
  .description('probe again, record the approval and print its script; exits 2 if the ID no longer holds')
  .option('--replace <master>', 'it is the plan to replace that master')
  .option('--restore', 'it is the plan to restore')
  .option('--by <name>', 'who approves (default: your login)')
  .option('--script-dir <dir>', 'save the script there as a new file, instead of printing it')
  .action(async (id: string, _options, command: Command) =>
    exit(await (await import('./plan.ts')).approve(id, command.optsWithGlobals())),
  );

withTarget(program.command('serve'))
  .description('probe on a schedule, keep history, and serve /report, /plan and /metrics')
  .option('--listen <host:port>', 'default: 127.0.0.1:9847')
  .option('--allowed-hosts <names>', 'names to answer to besides localhost and IP addresses, with commas')
  .option('--allow-anonymous', 'serve off loopback with no login')
  .option('--schedule <cron>', "default: '*/15 * * * * *'")
  .option('--data-dir <dir>', 'for history and approvals; default: $XDG_STATE_HOME/planeprobe')
  .action(async (_options, command: Command) => exit(await (await import('./serve.ts')).run(command.opts())));

program
  .command('incidents [number]')
  .description('list the incidents that the service has recorded, or show or export one')
  .addOption(new Option('--url <url>', 'ask a running service').conflicts(['config', 'dataDir']))
  .option('--token-file <file>', 'its bearer token')
  .option('--cacert <file>', 'the CA of its certificate')
  .option('--data-dir <dir>', 'or read its data folder; default: $XDG_STATE_HOME/planeprobe')
  .option('--config <file>', 'take the data folder from its config')
  .option('--cluster <name>', 'only this cluster')
  .option('--limit <count>', 'how many of the latest to list', '50')
  .addOption(output('text', 'json', 'markdown', 'html'))
  .action(async (id: string | undefined, _options, command: Command) =>
    exit(await (await import('./incidents.ts')).run(id, command.opts())),
  );

program
  .command('analyze [files...]')
  .description('diagnose from logs, pasted output or a bundle; takes folders, and - for standard input')
  .option('--baseline <log>', 'an earlier kubespray run, to tell which changed tasks are new')
  .addOption(output('text', 'json', 'html'))
  .action(async (files: string[], _options, command: Command) =>
    exit(await (await import('./analyze.ts')).run(files, command.opts())),
  );

withTarget(program.command('init [file]'), { config: false })
  .description(
    'write a commented config, from this master or the flags; default planeprobe.yaml, - prints it',
  )
  .action(async (file: string | undefined, _options, command: Command) =>
    exit(await (await import('./init.ts')).run(file, command.opts())),
  );

withTarget(program.command('check-config'))
  .description('validate a config and try each access; exits 0 all work, 1 some fail, 2 nothing answers')
  .action(async (_options, command: Command) =>
    exit(await (await import('./check-config.ts')).run(command.opts())),
  );

program
  .command('playbook [words...]')
  .description('find a playbook by ID, symptom or error text, or list them all')
  .addOption(
    new Option('--distribution <name>', 'write its commands for this one').choices(knownDistributions),
  )
  .action(async (words: string[], options: { distribution?: KnownDistribution }) =>
    exit((await import('./playbook.ts')).run(words, options)),
  );
