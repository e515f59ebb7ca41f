// npm run bench:faults [-- --seed N] [--runs N] [--rules FILE]... [GROUP | START OF A NAME]...
import { execFileSync } from 'node:child_process';
import { createHash, randomInt } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { unmet } from '../../lab/index.ts';
import { main as nodeFaults } from '../node-faults.ts';
import { diceOf } from './dice.ts';
import { scenarios, staged, type Scenario } from './scenarios.ts';
import {
  alertScore,
  count,
  header,
  scoreTable,
  secondsOf,
  trialHeader,
  trialRow,
  type Run,
} from './scores.ts';
import { trial } from './trial.ts';
import { unseenScenarios } from './unseen.ts';

const { values, positionals: asked } = parseArgs({
  options: {
    seed: { type: 'string', default: String(randomInt(1e9)) },
    runs: { type: 'string', default: '1' },
    rules: { type: 'string', multiple: true, default: [] },
  },
  allowPositionals: true,
});
const seed = Number(values.seed);
const groups = { unseen: unseenScenarios, known: scenarios, staged };
const choices = [
  ...Object.keys(groups),
  'nodes',
  ...Object.values(groups)
    .flat()
    .map(({ name }) => name),
];
const problem = asked.some((start) => !choices.some((name) => name.startsWith(start)))
  ? `Choose from: ${choices.join(' ')}`
  : unmet('nodes', 'prometheus', 'haproxy').join('\n');
if (problem) {
  console.error(problem);
  process.exit(3);
}
const wanted = (name: string) => asked.length === 0 || asked.some((start) => name.startsWith(start));

// Results of other code are never joined to these.
const git = (...args: string[]) => execFileSync('git', args, { encoding: 'utf8', maxBuffer: 2 ** 28 }).trim();
const changes = git('diff', 'HEAD');
const edited = changes && `+${createHash('sha256').update(changes).digest('hex').slice(0, 7)}`;
const commit = git('rev-parse', '--short', 'HEAD') + edited;
const folder = `.cache/faults/${commit}-${seed}`;
mkdirSync(folder, { recursive: true });

async function resultOf(scenario: Scenario, number: number): Promise<Run> {
  const label = `${scenario.name}-${number}`;
  const file = join(folder, `${label}.json.gz`);
  if (!existsSync(file)) {
    const ruleFiles = values.rules.map((path) => resolve(path));
    const result = await trial(scenario, diceOf(seed, label), ruleFiles);
    writeFileSync(`${file}.new`, gzipSync(JSON.stringify(result)));
    renameSync(`${file}.new`, file);
  }
  return { ...JSON.parse(String(gunzipSync(readFileSync(file)))), scenario };
}

function goal(what: string, reached: number, of: number, share = 1): void {
  const met = reached >= of * share;
  console.log(`- ${what}: ${reached} of ${of}${met ? '' : ' (goal missed)'}`);
  if (!met) process.exitCode = 1;
}

console.log(`Commit ${commit}, seed ${seed}. The same --seed resumes this run.`);
for (const [group, all] of Object.entries(groups)) {
  const chosen = all.filter(({ name }) => wanted(group) || wanted(name));
  if (chosen.length === 0) continue;
  console.log(`\n## ${group}\n\n${trialHeader}`);
  const runs: Run[] = [];
  for (const scenario of chosen) {
    for (let number = 1; number <= Number(values.runs); number++) {
      try {
        runs.push(await resultOf(scenario, number));
        console.log(trialRow(runs.at(-1)!));
      } catch (error) {
        console.log(`| ${scenario.name} | not run: ${String(error).split('\n')[0]} |`);
        process.exitCode = 1;
      }
    }
  }

  const faults = runs.filter(({ causes }) => causes.length > 0);
  const harmless = runs.filter(({ causes }) => causes.length === 0);
  console.log(`\n${scoreTable(faults, harmless)}\n`);
  for (const view of ['serve', 'check'] as const) {
    const misleading = count(faults, view, 'false OK') + count(faults, view, 'wrong cause');
    goal(`${view} is right`, count(faults, view, 'right'), faults.length, group === 'unseen' ? 0.7 : 0.95);
    goal(`${view} does not mislead`, faults.length - misleading, faults.length);
    goal(`${view} is quiet`, count(harmless, view, 'quiet'), harmless.length);
  }
  const named = faults.filter((run) => secondsOf(run) !== undefined);
  const inTime = named.filter((run) => secondsOf(run)! <= (run.scenario.kind === 'outage' ? 30 : 60));
  goal('named within 30 s (outage) or 60 s', inTime.length, named.length);
  if (values.rules.length > 0) {
    const { text, missed } = alertScore(faults);
    console.log(`- ${text}`);
    if (missed.length > 0) process.exitCode = 1;
  }
}
if (wanted('nodes')) {
  console.log(`\n${header(['Nodes', 'Measured', 'Goal'])}`);
  for (const { what, measured, goal, met } of await nodeFaults(seed)) {
    console.log(`| ${what} | ${measured} | ${goal}${met === false ? ' (missed)' : ''} |`);
    if (met === false) process.exitCode = 1;
  }
}
