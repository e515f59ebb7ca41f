import { fork } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { run, waitFor, type Lab } from '../lab/index.ts';
import { eventually } from './eventually.ts';
import { blackHole, httpRelay } from './misbehaving.ts';
import { clusterOf, Served } from './served.ts';

export interface Sample {
  rounds: number;
  /** All three members were up. */
  whole: boolean;
  historyProblem: string | null;
  /** After a full garbage collection. */
  heapBytes: number;
  residentBytes: number;
  /** Sockets among them. */
  files: number;
  series: number;
}

/** Runs cycles of fast rounds, each with one fault that comes and goes. Gives a sample from the end of each, once all members are up.
 * Then rounds go on until `atEnd` accepts the latest sample. */
export async function soak(
  lab: Lab,
  cycles: number,
  roundsEach: number,
  atEnd?: (first: Sample, last: Sample) => void,
) {
  const [member] = await lab.followers();
  const { address } = member.host;
  const wire = await blackHole(lab.site.scope, address, 2379);
  const page = await httpRelay(lab.site.scope, address, () => member.metrics());
  const hosts = [
    { address, etcdEndpoint: member.clientUrl.replace('2379', String(wire.port)), etcdMetricsUrl: page.url },
  ];
  // The window must be full early, or its filling would pass for a leak.
  const cluster = (name: string) =>
    clusterOf(lab, { name, hosts, timeout: '1500ms', thresholds: { windowSeconds: 1 } });
  const { file } = new Served(lab, { clusters: [cluster('a'), cluster('b')] });

  const faults = [
    [() => member.freeze(), () => member.thaw()],
    [() => (wire.swallowing = true), () => (wire.swallowing = false)],
    [() => member.kill(), () => member.restart()],
    [() => (page.spoil = 'a reply that never ends'), () => (page.spoil = null)],
    [() => (page.spoil = 'a garbled reply'), () => (page.spoil = null)],
  ];

  const folder = `dist-${process.pid}-soak`;
  await run([process.execPath, 'scripts/build.js', folder, 'test/support/soak-rounds.ts']);
  const child = fork(`${folder}/planeprobe.js`, [file], { execArgv: ['--expose-gc'] });
  const ended = once(child, 'exit').then(([code]) =>
    Promise.reject(new Error(`The soak ended with ${code}`)),
  );
  const reply = async (): Promise<Sample> => (await Promise.race([once(child, 'message'), ended]))[0];
  const rounds = (count: number, measure = false) => (child.send({ rounds: count, measure }), reply());
  // On a stalled machine, any one round may miss a member.
  const wholeAgain = () =>
    waitFor(async () => {
      const sample = await rounds(2, true);
      return sample.whole && sample;
    });
  try {
    await reply();
    await wholeAgain();
    const samples: Sample[] = [];
    let noticed = 0;
    for (let cycle = 0; cycle < cycles; cycle++) {
      const [begin, end] = faults[cycle % faults.length];
      await begin();
      if (!(await rounds(2)).whole) noticed++;
      await end();
      const sample = await rounds(roundsEach - 2, true);
      samples.push(sample.whole ? sample : await wholeAgain());
    }
    if (atEnd) await eventually(async () => atEnd(samples[0], await wholeAgain()), 30_000);
    return { samples, noticed };
  } finally {
    child.kill();
    rmSync(folder, { recursive: true });
  }
}
