// Shows where two builds answer the saved bundles and the `analyze` fixtures differently.
//   tsx test/bench/compare-builds.ts OLD/dist/planeprobe.js NEW/dist/planeprobe.js
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

const [older, newer] = process.argv.slice(2);
if (!older || !newer) throw new Error('Give the planeprobe.js of two builds');

const under = (folder: string) =>
  readdirSync(`test/fixtures/${folder}`).map((name) => `test/fixtures/${folder}/${name}`);
const inputs = [
  ...['faults', 'analyze/faults', 'analyze/pasted', 'nodes', 'provisioning'].flatMap(under),
  'test/fixtures/analyze/reference',
  'test/fixtures/analyze/pasted',
].filter((path) => !/README|expected/.test(path));

function answer(program: string, input: string): string[] {
  // The fault benchmark saves each bundle beside its right answer.
  const bundle =
    input.includes('fixtures/faults/') && JSON.parse(String(gunzipSync(readFileSync(input)))).bundle;
  const { stdout, status } = spawnSync(
    process.execPath,
    [program, 'analyze', '-o', 'json', bundle ? '-' : input],
    { input: bundle ? JSON.stringify(bundle) : '', maxBuffer: 1e8 },
  );
  if (stdout.length === 0) return [`refused with exit ${status}`];
  const [{ slow, findings, suspects }] = JSON.parse(String(stdout)).clusters;
  return [
    `exit ${status}, slow ${slow}`,
    `first ${findings[0]?.id}@${findings[0]?.subject}`,
    ...findings.map(({ id, subject, severity, role }) => `${id}@${subject} ${severity} ${role}`),
    ...suspects.map(({ id, state }) => `${id} ${state}`),
  ];
}

let same = 0;
for (const input of inputs) {
  const [before, after] = [answer(older, input), answer(newer, input)];
  const changes = [
    ...before.filter((line) => !after.includes(line)).map((line) => `  - ${line}`),
    ...after.filter((line) => !before.includes(line)).map((line) => `  + ${line}`),
  ];
  if (after[0].startsWith('refused')) console.log(`${input} is ${after[0]}`);
  else if (changes.length === 0) same++;
  else console.log([input, ...changes].join('\n'));
}
console.log(`${same} of ${inputs.length} inputs have the same answer`);
