import { describe, expect, onTestFinished, test } from 'vitest';
import { compact, fill, needs, startLab, type EtcdVersion, type Lab } from '../lab/index.ts';
import { eventually } from '../support/eventually.ts';
import { loggedDefrags, Operator } from './defrag/operator.ts';

/** A cluster that refuses writes. Its quota is lowered last, since free pages make the point of overflow vary. */
async function fullLab(etcd: EtcdVersion, prefixes: string[]): Promise<Lab> {
  const lab = await startLab({ etcd });
  onTestFinished(() => lab.stop());
  for (const prefix of prefixes) await fill(lab, { megabytes: 5, prefix });
  await Promise.all(lab.members.map((member) => member.restart(['--quota-backend-bytes=14000000'])));
  await lab.healthy();
  await expect(lab.etcdctl(['put', 'a', 'b'])).rejects.toThrow('database space exceeded');
  return lab;
}

describe.runIf(needs('lab', 'etcd@3.4', 'etcdctl@3.4'))('a defrag under NOSPACE', () => {
  test('brings writes back on 3.4, though the size in use still looks full after a compaction', async () => {
    const lab = await fullLab('3.4', ['same/', 'same/', 'same/']);
    await compact(lab);
    const operator = new Operator(lab);
    const { plan, script } = await operator.approve();
    expect(plan.steps.map(({ kind }) => kind).filter((kind) => kind !== 'check')).toEqual(
      'snapshot compact defrag defrag defrag disarm'.split(' '),
    );
    const { code, output } = await operator.execute(script);
    expect(code, output).toBe(0);
    for (const member of lab.members) expect(await lab.etcdctl(['put', 'a', 'b'], { member })).toBe('OK\n');
    expect(await lab.etcdctl(['alarm', 'list'])).toBe('');
  });

  test('says on 3.5 that it will not help live data, and goes on once keys are deleted', async () => {
    const lab = await fullLab('3.5', ['live/1/', 'live/2/', 'live/3/']);
    const operator = new Operator(lab);
    const { plan, script } = await operator.approve();
    expect(plan.warnings.join()).toContain('a defrag will not help');

    const refused = await operator.execute(script);
    expect(refused).toMatchObject({
      code: 1,
      output: expect.stringContaining('STOPPED: Defrag will not help'),
    });
    expect(loggedDefrags(lab)).toHaveLength(1);
    expect(await lab.etcdctl(['alarm', 'list'])).toContain('NOSPACE');
    await eventually(async () => {
      expect(await operator.plan()).toMatchObject({
        status: 'blocked',
        blockers: [expect.stringContaining('A defrag will not help')],
        steps: [],
      });
    });

    await lab.etcdctl(['del', '--prefix', 'live/1']);
    const { code, output } = await operator.execute(script);
    expect(code, output).toBe(0);
    for (const member of lab.members) expect(await lab.etcdctl(['put', 'a', 'b'], { member })).toBe('OK\n');
    expect(await lab.etcdctl(['alarm', 'list'])).toBe('');
  });
});
