// npm run bench [-- NAME...]
import { cpus, loadavg } from 'node:os';
import type { Benchmark, Row } from './benchmark.ts';

/** Each is NAME.ts in this folder. They run one after another, since each wants a quiet machine. */
// prettier-ignore
const benchmarks = [
  'check',
  'footprint',
  'scrape',
  'large-page',
  'history',
  'fleet',
  'kills',
  'soak',
  'defrag',
  'node-scale',
  'analyze',
];

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !benchmarks.includes(name));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Choose from: ${benchmarks.join(' ')}`);
  process.exit(3);
}

const machine = `${cpus().length} × ${cpus()[0].model}, Node.js ${process.version}, load ${loadavg()[0].toFixed(1)} at the start`;
const rows: Row[] = [];
for (const name of asked.length > 0 ? asked : benchmarks) {
  console.error(`Running ${name}`);
  const began = performance.now();
  try {
    const benchmark: Benchmark = await import(`./${name}.ts`);
    const found = await benchmark.run();
    for (const { what, measured } of found) console.error(`  ${what}: ${measured}`);
    rows.push(...found);
  } catch (error) {
    console.error(error);
    rows.push({ what: name, measured: 'failed to run', goal: '', met: false });
  }
  console.error(`  took ${Math.round((performance.now() - began) / 1000)} s`);
}

console.log(`\n${machine}\n\n| What | Measured | Goal | Met |\n| --- | --- | --- | --- |`);
for (const { what, measured, goal, met } of rows) {
  console.log(`| ${what} | ${measured} | ${goal} | ${met === null ? '' : met ? 'yes' : 'NO'} |`);
}
process.exitCode = rows.some(({ met }) => met === false) ? 1 : 0;
