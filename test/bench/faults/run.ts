// npm run bench:faults [-- --seed N] [--runs 3] [SCENARIO... | nodes]
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { startHostLab, startLab, startNodeLab, unmet, type NodeLab } from '../../lab/index.ts';
import { main as nodeFaults } from '../node-faults.ts';
import { diceOf } from './dice.ts';
import { scenarios, staged, type Scenario } from './scenarios.ts';
import { trial, type Outcome, type Trial } from './trial.ts';

const { values, positionals: asked } = parseArgs({
  options: { seed: { type: 'string' }, runs: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const seed = Number(values.seed ?? randomInt(1e9));
const choices = [...scenarios, ...staged].map(({ name }) => name).concat('nodes');
const problem = asked.find((name) => !choices.includes(name))
  ? `Choose from: ${choices.join(' ')}`
  : unmet('nodes').join('\n');
if (problem) {
  console.error(problem);
  process.exit(3);
}
const wanted = (name: string) => asked.length === 0 || asked.includes(name);

type Run = Trial & { scenario: Scenario };

const isRight = ({ seconds, wrong }: Outcome, { causes }: Run) =>
  !wrong && (causes.length === 0 || seconds !== null);
const inTime = ({ full, scenario }: Run) =>
  (full.seconds ?? Infinity) <= (scenario.kind === 'outage' ? 30 : 60);

function cell(outcome: Outcome, timed: boolean): string {
  const time = timed && outcome.seconds !== null ? `, ${outcome.seconds.toFixed(0)} s` : '';
  return `${outcome.wrong ? `WRONG: ${outcome.wrong}; then ` : ''}${outcome.named}${time}${outcome.ruledOut ? ', RULED OUT' : ''}`;
}

function labFor({ loopback, kubelets, masters = 3 }: Scenario): Promise<unknown> {
  if (loopback) return startLab(loopback);
  return kubelets ? startNodeLab() : startHostLab({ members: masters, apiservers: masters });
}

async function runAll(list: Scenario[]): Promise<Run[]> {
  console.log(
    '| Scenario | Injected | Expected | serve | check | serve with etcd alone |\n|---|---|---|---|---|---|',
  );
  const runs: Run[] = [];
  for (const scenario of list.filter(({ name }) => wanted(name))) {
    const lab = (await labFor(scenario)) as NodeLab;
    try {
      await scenario.prepare?.(lab);
      for (let number = 1; number <= Number(values.runs); number++) {
        const label = `${scenario.name}-${number}`;
        const run = {
          ...(await trial(lab, scenario, diceOf(seed, label), `.cache/faults/${label}`)),
          scenario,
        };
        const expected = run.causes.map(({ ids }) => ids.join(' or ')).join(' and ') || 'no cause';
        const cells = [
          scenario.name,
          run.what,
          expected,
          cell(run.full, true),
          cell(run.checked, false),
          cell(run.etcdOnly, true),
        ];
        console.log(`| ${cells.join(' | ')} |`);
        runs.push(run);
      }
    } finally {
      await lab.stop();
    }
  }
  return runs;
}

console.log(`Seed ${seed}\n`);
const runs = await runAll(scenarios);
const faulty = runs.filter(({ causes }) => causes.length > 0);
const harmless = runs.filter(({ causes }) => causes.length === 0);
const all = ({ full, checked, etcdOnly }: Run) => [full, checked, etcdOnly];
const goals: [string, Run[], (run: Run) => boolean, number][] = [
  ['serve: the right cause and host first', runs, (run) => isRight(run.full, run), 0.95],
  ['check: the right cause and host first', runs, (run) => isRight(run.checked, run), 0.95],
  ['the true cause not ruled out', faulty, (run) => all(run).every(({ ruledOut }) => !ruledOut), 1],
  ['no cause claimed without a fault', harmless, (run) => all(run).every(({ wrong }) => !wrong), 1],
  ['named within 30 s (outage) or 60 s', faulty, inTime, 1],
  ['etcd alone: never another cause', runs, ({ etcdOnly }) => !etcdOnly.wrong, 1],
  ['etcd alone: the right cause', faulty, (run) => isRight(run.etcdOnly, run), 0],
];
console.log();
for (const [what, among, holds, share] of goals) {
  const count = among.filter(holds).length;
  const met = count >= among.length * share;
  console.log(`${what}: ${count} of ${among.length}${met ? '' : ' (goal missed)'}`);
  if (!met) process.exitCode = 1;
}

if (staged.some(({ name }) => wanted(name))) {
  console.log('\nStaged, and not counted above\n');
  if (!(await runAll(staged)).every((run) => isRight(run.full, run))) process.exitCode = 1;
}
if (wanted('nodes')) {
  console.log('\n| Nodes | Measured | Goal |\n|---|---|---|');
  for (const { what, measured, goal, met } of await nodeFaults(seed)) {
    console.log(`| ${what} | ${measured} | ${goal}${met === false ? ' (missed)' : ''} |`);
    if (met === false) process.exitCode = 1;
  }
}
