import { millis } from '../../src/core/format.ts';
import { faults, startHostLab } from '../lab/index.ts';
import { check, fullAccess } from '../support/cli.ts';
import { median, ratioRow, timed, type Row } from './benchmark.ts';

const windowMs = 5000;

export async function run(): Promise<Row[]> {
  const lab = await startHostLab({ apiservers: 3 });
  try {
    /** From the start of the process to its end. */
    const three = async (membersUp: number) => {
      const times = [];
      for (let run = 0; run < 3; run++) {
        const once = async () => {
          const { report } = await check(lab, fullAccess(lab), []);
          if (report.members.filter(({ state }) => state === 'up').length !== membersUp)
            throw new Error(report.headline);
        };
        times.push(await timed(once));
      }
      return median(times);
    };
    const healthy = await three(3);

    const [frozen, silent] = await lab.followers();
    await faults.frozenMember(frozen);
    await faults.partition(lab, silent.host, 'everything');
    const sick = await three(1);

    return [
      ratioRow('`check`, every default probe, three masters', healthy, windowMs, 'its window', 1.3, millis),
      ratioRow('`check`, a frozen member and a silent host', sick, healthy, 'the healthy run', 1.5, millis),
    ];
  } finally {
    await lab.stop();
  }
}
