// npm run bench:faults. docs/fault-benchmark.md gives the options.
import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import * as product from '../../../src/features/features.ts';
import { unmet } from '../../lab/index.ts';
import { diceOf } from './dice.ts';
import { groups } from './groups.ts';
import { readRecording, replay, writeRecording } from './recording.ts';
import type { Scenario } from './scenario.ts';
import { alertScore, header, missedGoals, missLines, progressLine, runOf, scoreTable } from './scores.ts';
import type { Run } from './scores.ts';

const { values, positionals } = parseArgs({
  options: {
    replay: { type: 'boolean' },
    general: { type: 'boolean', default: false },
    quick: { type: 'boolean' },
    alone: { type: 'boolean', default: false },
    resume: { type: 'boolean' },
    rehearse: { type: 'boolean' },
    every: { type: 'string' },
    healthy: { type: 'string', default: '8' },
    minutes: { type: 'string', default: '120' },
    folder: { type: 'string', default: '.cache/faults' },
    seed: { type: 'string', default: String(randomInt(1e9)) },
    rules: { type: 'string', multiple: true, default: [] },
  },
  allowPositionals: true,
});
const seed = Number(values.seed);
const everySeconds = Number(values.every ?? (values.quick ? 2 : 15));
const pace = {
  everySeconds,
  healthyRounds: Number(values.healthy),
  faultSeconds: 6 * everySeconds + 2,
  alone: values.alone,
  ruleFiles: values.rules.map((path) => resolve(path)),
};

function refuse(problem: string): never {
  console.error(problem);
  process.exit(3);
}

const asked = positionals.length > 0 ? positionals : ['known', 'staged'];
const choices = [
  ...Object.keys(groups),
  'nodes',
  'mistakes',
  'routine',
  'upgrade',
  'planned',
  'night',
  'day',
];
/** A batch's scenarios go by `batch-N/NAME`, so that the start of a name never runs an unseen one by chance. */
const titleOf = (group: string, { name }: Scenario) =>
  group.startsWith('batch-') ? `${group}/${name}` : name;
const isAsked = (title: string) =>
  asked.some(
    (start) => title.startsWith(start) && (start.startsWith('batch-') || !title.startsWith('batch-')),
  );
const known = [
  ...choices,
  ...Object.entries(groups).flatMap(([group, all]) => all.map((it) => titleOf(group, it))),
];
const unknown = asked.find((start) => !known.some((name) => name.startsWith(start)));
if (unknown) refuse(`${unknown} is neither the start of a scenario's name nor one of: ${choices.join(', ')}`);
if (!Number.isInteger(everySeconds) || 60 % everySeconds !== 0) refuse('--every must divide 60 seconds');
if (!(pace.healthyRounds >= 1)) refuse('--healthy takes a number of rounds');
if (!(Number(values.minutes) > 0)) refuse('--minutes takes a number');
const lacking = values.replay ? [] : unmet('hosts', 'haproxy', 'kube-apiserver');
if (lacking.length > 0) refuse(lacking.join('\n'));

const { generalOnly } = product as { generalOnly?: (all: typeof product.features) => typeof all };
if (values.general && !generalOnly) refuse('--general: this commit has no general judgement');
const using = values.general ? generalOnly!(product.features) : product.features;
const commit = execFileSync('git', ['describe', '--always', '--dirty', '--exclude=*'], { encoding: 'utf8' });

async function rehearsed(scenario: Scenario): Promise<void> {
  const { rehearse } = await import('./trial.ts');
  const harm = await rehearse(scenario, diceOf(seed, scenario.name));
  if (harm?.harmed !== (scenario.kind !== 'none')) process.exitCode = 1;
  console.log(`${scenario.name}: ${harm?.harmed ? 'harm' : 'no harm'} | ${harm?.text ?? 'it has no user'}`);
}

/** A live run is scored from its recording too, so that a replay gives the same score. */
async function scored(scenario: Scenario): Promise<Run | undefined> {
  const file = join(values.folder, `${scenario.name}.json.gz`);
  if (values.replay && !existsSync(file)) return undefined;
  if (!values.replay && !(values.resume && existsSync(file))) {
    // Its import builds the program, which a replay does not need.
    const { record } = await import('./trial.ts');
    const recording = await record(scenario, diceOf(seed, scenario.name), pace);
    mkdirSync(values.folder, { recursive: true });
    writeRecording(file, { ...recording, commit: commit.trim() });
  }
  const recording = readRecording(file);
  const run = runOf(scenario, recording, replay(recording, scenario, using));
  if (!values.replay) console.log(progressLine(run));
  return run;
}

async function runGroup(group: string, chosen: Scenario[]): Promise<void> {
  console.log(`\n## ${group}\n`);
  const runs: Run[] = [];
  for (const scenario of chosen) {
    try {
      const run = await (values.rehearse ? rehearsed(scenario) : scored(scenario));
      if (run) runs.push(run);
    } catch (error) {
      console.log(`${scenario.name}: not run: ${String(error).slice(0, 1500)}`);
      process.exitCode = 1;
    }
  }
  if (values.rehearse) return;
  const misses = runs.flatMap((run) => missLines(run, values.general));
  console.log([...misses, '', scoreTable(runs), ''].join('\n'));
  if (pace.ruleFiles.length > 0) console.log(alertScore(runs));
  const missed = missedGoals(runs, values.general);
  if (runs.length < chosen.length) missed.push(`all ${chosen.length} are recorded, not ${runs.length}`);
  for (const goal of missed) console.log(`Goal missed: ${goal}`);
  if (missed.length > 0) process.exitCode = 1;
}

console.log(`Commit ${commit.trim()}, ${values.replay ? `replaying ${values.folder}` : `seed ${seed}`}`);
for (const [group, all] of Object.entries(groups)) {
  const chosen = all.filter((it) => asked.includes(group) || isAsked(titleOf(group, it)));
  if (chosen.length > 0) await runGroup(group, chosen);
}
const unrecorded = {
  nodes: async () => (await import('../node-faults.ts')).main(seed),
  mistakes: async () => (await import('../kubeadm-trials.ts')).eachMistake(),
  routine: async () => (await import('../kubeadm-trials.ts')).routineWork(),
  upgrade: async () => (await import('../kubeadm-trials.ts')).upgrade(),
  planned: async () => (await import('../kubeadm-trials.ts')).plannedWork(),
  night: async () => (await import('../kubeadm-trials.ts')).oneNight(),
  day: async () => (await import('../kubeadm-trials.ts')).oneDay(Number(values.minutes)),
};
for (const [name, main] of Object.entries(unrecorded)) {
  if (!asked.includes(name) || values.replay) continue;
  console.log(`\n${header([name, 'Measured', 'Goal'])}`);
  for (const { what, measured, goal, met } of await main()) {
    console.log(`| ${what} | ${measured} | ${goal}${met === false ? ' (missed)' : ''} |`);
    if (met === false) process.exitCode = 1;
  }
}
