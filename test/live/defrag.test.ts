import { statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { fragment, needs, program, run, startLab, steadyWrites, type Lab } from '../lab/index.ts';
import { eventually } from '../support/eventually.ts';
import { defragOrder, loggedDefrags, Operator, steadyLeader } from './defrag/operator.ts';

const able = needs('lab', 'etcd@3.4', 'etcdctl@3.4', 'shellcheck');

describe.runIf(able).each(['3.4', '3.5'] as const)('the defrag script on etcd %s', (etcd) => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ etcd, etcdFlags: steadyLeader });
    await fragment(lab, { megabytes: 30 });
  });
  afterAll(() => lab?.stop());

  /** The names of the members that were defragmented from now on. */
  function watchDefrags(): () => string[] {
    const before = loggedDefrags(lab).length;
    return () =>
      loggedDefrags(lab)
        .slice(before)
        .map(({ name }) => name);
  }

  test('takes one member at a time under writes, loses none and gains what it forecast', async () => {
    const operator = new Operator(lab);
    const leader = await lab.leader();
    const { raftTerm } = await lab.status(leader);
    const load = await steadyWrites(lab, { perSecond: 50, bytes: 200 });
    const { plan, script } = await operator.approve();
    expect(loggedDefrags(lab)).toEqual([]);
    await run([program('shellcheck'), script]);

    const snapshot = join(operator.dir, 'my backup.db');
    const { code, output } = await operator.execute(script, ['--snapshot', snapshot], {
      ETCDCTL_API: '2',
      ETCDCTL_ENDPOINTS: lab.endpoints.join(),
      ETCDCTL_CACERT: lab.tls.ca,
      ETCDCTL_CERT: lab.tls.cert,
      ETCDCTL_KEY: lab.tls.key,
      ETCDCTL_COMMAND_TIMEOUT: '1ms',
      ETCDCTL_WRITE_OUT: 'table',
    });
    await load.stop();
    expect(code, output).toBe(0);

    const defrags = loggedDefrags(lab);
    expect(defrags.map(({ name }) => name)).toEqual(defragOrder(lab, plan).map(({ name }) => name));
    expect(defrags.map(({ name }) => name === leader.name)).toEqual([false, false, true]);
    expect(defrags[1].from).toBeGreaterThan(defrags[0].to);
    expect(defrags[2].from).toBeGreaterThan(defrags[1].to);
    expect(output).toContain(`at ${snapshot}`);
    expect(statSync(snapshot).mtimeMs).toBeLessThan(defrags[0].from);
    expect(load.acknowledged.length).toBeGreaterThan(50);
    for (const member of lab.members) {
      const now = await lab.status(member);
      expect(now).toMatchObject({ raftTerm, leaderId: leader.id });
      const { dbSizeBytes, forecast } = plan.members.find(({ id }) => id === member.id)!;
      expect(Math.abs((dbSizeBytes! - now.dbSize) / forecast!.gainBytes - 1)).toBeLessThan(0.1);
      const keys = await lab.etcdctl(['get', '--prefix', '--keys-only', '/registry/lab.example/ticks/'], {
        member,
      });
      const stored = new Set(keys.split('\n'));
      expect(load.acknowledged.filter((key) => !stored.has(key))).toEqual([]);
    }

    expect(await operator.execute(script)).toMatchObject({
      code: 0,
      output: expect.stringContaining('Nothing to do'),
    });
    await fragment(lab, { megabytes: 30 });
    // Also for another account, which has no journal of the first run.
    for (const HOME of [operator.dir, lab.dir]) {
      expect(await operator.execute(script, [], { HOME })).toEqual({
        code: 1,
        output: expect.stringMatching(/STOPPED: .*this script is spent[^]*new plan/),
      });
    }
    expect(loggedDefrags(lab)).toHaveLength(3);
  });

  test('has commands that can be pasted, also into a shell with ETCDCTL_* set', async () => {
    const operator = new Operator(lab);
    const env = { ETCDCTL_ENDPOINTS: lab.endpoints.join(), ETCDCTL_CACERT: lab.tls.ca };
    const stdout = await eventually(async () => {
      const planned = await operator.cli(['plan', '--all', '--move-leader'], env);
      expect(planned.code, planned.stdout).toBe(0);
      return planned.stdout;
    });
    const commands = stdout.split('\n').filter((line) => line.includes(' --endpoints='));
    const leader = await lab.leader();
    const defragged = watchDefrags();
    const PATH = `${operator.dir}/bin:${process.env.PATH}`;
    await run(['bash', '-ec', commands.join(' || exit\n')], { env: { ...env, PATH }, cwd: operator.dir });
    expect(defragged()).toHaveLength(3);
    expect(defragged().at(-1)).toBe(leader.name);
    expect((await lab.leader()).name).toBe(defragged()[0]);
  });

  test('stops at a new leader and at a dead member, and resumes after its own move of leadership', async () => {
    const operator = new Operator(lab);
    const { plan, script } = await operator.approve('--all', '--move-leader');
    const [first, second, leader] = defragOrder(lab, plan);
    const defragged = watchDefrags();

    const moved = operator.start(script);
    moved.child.stdin.write('y\n');
    await moved.prints(`Defragment ${second.name}?`);
    await lab.moveLeader(second);
    moved.child.stdin.end('y\n');
    const afterMove = await moved.ended;
    expect(afterMove.code).toBe(1);
    expect(afterMove.output).toMatch(/STOPPED: The leader has changed[^]*Safe next: .*new plan/);
    expect(afterMove.output).toContain(`Finished: ${first.name}.`);
    expect(defragged()).toEqual([first.name]);

    // The right successor, but too early: that is not the script's own move.
    await lab.moveLeader(first);
    expect((await operator.execute(script)).output).toContain('STOPPED: The leader has changed');
    await lab.moveLeader(leader);

    const { raftTerm } = await lab.status(leader);
    const killed = operator.start(script);
    killed.child.stdin.write('y\ny\n');
    await killed.prints(`Defragment ${leader.name}?`);
    await second.kill();
    killed.child.stdin.end('y\n');
    const [afterKill, blocked] = await Promise.all([
      killed.ended,
      operator.cli(['plan', 'approve', plan.id]),
    ]);
    expect(afterKill.code).toBe(1);
    expect(afterKill.output).toContain(`STOPPED: ${second.name} fails a linearizable read`);
    expect(afterKill.output).toContain(`Not finished: ${leader.name}.`);
    expect(blocked).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(`${second.name} is down`),
    });
    expect(defragged()).toEqual([first.name, second.name]);
    expect(await lab.status(first)).toMatchObject({ raftTerm: raftTerm + 1, leaderId: first.id });

    await second.restart();
    await lab.healthy();
    const resumed = await operator.execute(script);
    expect(resumed.code, resumed.output).toBe(0);
    expect(defragged()).toEqual([first.name, second.name, leader.name]);
    expect(await lab.leader()).toBe(first);
  });
});
