import { expect, onTestFinished, test } from 'vitest';
import { needs, startLab } from '../lab/index.ts';
import { day, hour, member, minute, running } from '../unit/history/rounds.ts';
import { Operator } from './defrag/operator.ts';

test.runIf(needs('lab'))(
  "plan names the quietest hour of its cluster's history",
  async () => {
    const lab = await startLab({ members: 1 });
    onTestFinished(() => lab.stop());
    const operator = new Operator(lab, { name: 'prod' });
    expect((await operator.plan('--all')).quietestHourUtc).toBeNull();

    const { rounds } = running(operator.dataDir, { intervalMs: 10 * minute });
    const end = Math.floor(Date.now() / hour) * hour;
    let raftIndex = 0;
    rounds(end - 2 * day, end, (at) => {
      raftIndex += 600 * (new Date(at - 1).getUTCHours() === 4 ? 2 : 20);
      return { members: [member({ raftIndex })] };
    });
    expect(await operator.plan('--all')).toMatchObject({
      quietestHourUtc: 4,
      when: expect.stringContaining('in 2 days of history starts at 04:00 UTC'),
    });
  },
  120_000,
);
