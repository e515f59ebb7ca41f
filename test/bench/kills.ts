import { startLab } from '../lab/index.ts';
import { killRepeatedly } from '../support/kills.ts';
import type { Row } from './benchmark.ts';

export async function run(): Promise<Row[]> {
  const lab = await startLab({ members: 1, tls: false });
  try {
    const lanes = await Promise.all([killRepeatedly(lab, 50), killRepeatedly(lab, 50)]);
    const reported = lanes.reduce((sum, lane) => sum + lane.reported, 0);
    const lost = lanes.flatMap((lane) => lane.lost).length;
    const sound = lanes.every(({ integrity, errors }) => integrity === 'ok' && errors.length === 0);
    const measured = `${lost} of ${reported} reported rounds lost; the files are ${sound ? 'sound' : 'NOT sound'}`;
    return [{ what: '100 SIGKILLs', measured, goal: 'none lost', met: reported > 0 && lost === 0 && sound }];
  } finally {
    await lab.stop();
  }
}
