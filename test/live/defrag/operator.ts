import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plan } from '../../../src/outputs/plans/types.ts';
import { etcdProgram, program, waitFor, type Lab, type Member, type Result } from '../../lab/index.ts';
import { cli, etcdAccess, writeConfig } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';

/** The script stops at an election, so a stall of a second or two must not bring one on. */
export const steadyLeader = ['--election-timeout=3000'];

/** Someone at a terminal, with a config for one lab and no program of etcd's on PATH but etcdctl. */
export class Operator {
  readonly lab: Lab;
  readonly dir: string;
  readonly config: string;
  readonly dataDir: string;
  readonly etcdctl: string;

  /** `cluster` adds to the config, whose limit is lowered so that a small database is due. */
  constructor(lab: Lab, cluster: object = {}) {
    this.lab = lab;
    this.dir = mkdtempSync(join(lab.dir, 'operator-'));
    this.etcdctl = program(etcdProgram('etcdctl', lab.version));
    mkdirSync(join(this.dir, 'bin'));
    symlinkSync(this.etcdctl, join(this.dir, 'bin/etcdctl'));
    this.config = writeConfig(lab, {
      ...etcdAccess(lab),
      thresholds: { fragmentedMinBytes: 1e6 },
      ...cluster,
    });
    this.dataDir = join(this.dir, 'data');
  }

  write(name: string, text: string): string {
    writeFileSync(join(this.dir, name), text, { mode: 0o700 });
    return join(this.dir, name);
  }

  cli(args: string[], env: NodeJS.ProcessEnv = {}): Promise<Result> {
    return cli([...args, '--config', this.config, '--data-dir', this.dataDir], { env });
  }

  async plan(...flags: string[]): Promise<Plan> {
    const { stdout, stderr } = await this.cli(['plan', '-o', 'json', ...flags]);
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /** Plans, approves and saves the script. One read that a stall fails blocks a plan, so it may take several. */
  async approve(...flags: string[]): Promise<{ plan: Plan; script: string }> {
    return eventually(async () => {
      const plan = await this.plan(...flags);
      const { stdout, stderr, code } = await this.cli(['plan', 'approve', plan.id, ...flags]);
      if (code !== 0) throw new Error(stderr);
      return { plan, script: this.write(`${plan.id}.sh`, stdout) };
    });
  }

  /** Starts the script, for a test that answers its questions. */
  start(script: string, args: string[] = [], env: NodeJS.ProcessEnv = {}) {
    const child = spawn('/bin/bash', [script, '--pause=0', ...args], {
      cwd: this.dir,
      env: { HOME: this.dir, PATH: join(this.dir, 'bin'), ...env },
    });
    this.lab.site.scope.onStop(() => child.kill('SIGKILL'));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    return {
      child,
      prints: (text: string) => waitFor(() => output.includes(text), { what: `the script to print ${text}` }),
      ended: once(child, 'close').then(([code]) => ({ code, output })),
    };
  }

  answer(script: string, answers: string) {
    const { child, ended } = this.start(script);
    child.stdin.end(answers);
    return ended;
  }

  execute(script: string, args: string[] = [], env: NodeJS.ProcessEnv = {}) {
    const { child, ended } = this.start(script, ['--yes', ...args], env);
    child.stdin.end();
    return ended;
  }
}

/** The members that a plan defragments, in order. */
export function defragOrder(lab: Lab, plan: Plan): Member[] {
  return plan.steps.flatMap(({ kind, memberId }) =>
    kind === 'defrag' ? lab.members.filter(({ id }) => id === memberId) : [],
  );
}

/** Each member's defrags by its own log, oldest first. One that has not ended ends at Infinity. */
export function loggedDefrags(lab: Lab): { name: string; from: number; to: number }[] {
  const all = lab.members.flatMap(({ name, daemon }) => {
    const times = (message: RegExp) =>
      daemon
        .log()
        .split('\n')
        .filter((line) => message.test(line))
        .map((line) => Date.parse(JSON.parse(line).ts));
    const ends = times(/"msg":"(?:defragmented|finished defragmenting directory)"/);
    return times(/"msg":"defragmenting"/).map((from, index) => ({ name, from, to: ends[index] ?? Infinity }));
  });
  return all.sort((a, b) => a.from - b.from);
}
