// Sets up every program of the lab, or those named, ahead of the tests.
//   tsx test/lab/install.ts [PROGRAM...]
import { catalog, isRoot, type Entry, type Program } from './programs/catalog.ts';
import { findProgram } from './programs/find.ts';
import { byRemedy } from './programs/skipped.ts';
import { installOnSystem } from './programs/system.ts';

const named = process.argv.slice(2);
const unknown = named.filter((name) => !(name in catalog));
if (unknown.length > 0) {
  console.error(`Unknown program ${unknown.join(', ')}. The lab knows: ${Object.keys(catalog).join(' ')}`);
  process.exit(2);
}

const forTests = Object.entries<Entry>(catalog).flatMap(([name, { onDemand }]) => (onDemand ? [] : name));
const names = (named.length > 0 ? named : forTests) as Program[];
if (isRoot && !installOnSystem(names)) {
  console.error(
    'lab: apt-get did not finish. To skip the tests that need these packages, run `npx vitest run`.',
  );
  process.exit(1);
}
const missing = names.map(findProgram).filter((found) => found instanceof Error);
for (const line of byRemedy(missing.map(({ message }) => message))) console.error(`lab: ${line}`);
console.error(`lab: ${names.length - missing.length} of ${names.length} programs are ready`);
// Outside CI the tests skip what is missing, so it is no failure here.
if (missing.length > 0 && process.env.CI === 'true') process.exitCode = 1;
