import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bytes, millis } from '../../src/core/format.ts';
import { fragment, needs, run, startLab, waitFor, type Lab } from '../lab/index.ts';
import { eventually } from '../support/eventually.ts';
import { clusterOf, Served } from '../support/served.ts';
import { loggedDefrags, Operator, steadyLeader } from './defrag/operator.ts';

describe.runIf(needs('lab'))('a plan from /plan', () => {
  let lab: Lab;
  let operator: Operator;
  let served: Served;
  beforeAll(async () => {
    lab = await startLab({ etcdFlags: steadyLeader });
    await fragment(lab, { megabytes: 10 });
    operator = new Operator(lab);
    const clusters = [clusterOf(lab, { thresholds: { fragmentedMinBytes: 1e6 } })];
    served = await new Served(lab, { dataDir: operator.dataDir, clusters }).start();
  });
  afterAll(() => lab?.stop());

  const offered = (query: string) =>
    waitFor(async () => {
      const page = await served.text(`/plan${query}`);
      const command = /<code>(?<command>[^<]*plan approve [^<]*)/.exec(page)?.groups?.command;
      return command?.replaceAll('&#39;', "'").replaceAll('&quot;', '"');
    });
  const paste = (command: string) => run(['bash', '-c', command], { cwd: operator.dir, check: false });
  const approve = (command: string) =>
    eventually(async () => {
      const { code, stdout, stderr } = await paste(command);
      expect(code, stderr).toBe(0);
      return stdout.replace('bash ', '').trim();
    });
  const scripts = () =>
    readdirSync(operator.dir)
      .filter((name) => name.endsWith('.sh'))
      .map((name) => readFileSync(join(operator.dir, name), 'utf8'));

  test('is approved as pasted and runs to its end with no etcdutl, while a second script is refused', async () => {
    const [command, moving] = [await offered(''), await offered('?move-leader=true')];
    const second = await approve(moving);
    const first = await approve(command);
    await eventually(async () => expect(await served.text('/plan')).toContain('Approved by'));

    // As with etcd 3.6 in RKE2's image: no etcdutl, and an etcdctl that cannot verify a snapshot.
    rmSync(join(operator.dir, 'bin/etcdctl'));
    operator.write('bin/etcdutl', '#!/bin/bash\nexit 127\n');
    operator.write(
      'bin/etcdctl',
      `#!/bin/bash\n[[ $* == *'snapshot status'* ]] || exec ${operator.etcdctl} "$@"\n`,
    );
    const { dbSize } = await lab.status(lab.member(1));
    const running = operator.start(first);
    await running.prints('[y/N]');
    expect(await operator.execute(second, [], { HOME: lab.dir })).toEqual({
      code: 1,
      output: expect.stringContaining('STOPPED: Another script is running'),
    });
    expect(loggedDefrags(lab)).toEqual([]);
    expect(await paste(moving)).toMatchObject({ code: 2, stderr: expect.stringContaining('is running') });
    const status = readdirSync(operator.dataDir, { recursive: true }).find((name) =>
      /status$/.test(`${name}`),
    );
    const touched = () => statSync(join(operator.dataDir, `${status}`)).mtimeMs;
    const asked = touched();
    await eventually(() => expect(touched()).toBeGreaterThan(asked));
    running.child.stdin.end('y\ny\ny\n');
    const { code, output } = await running.ended;
    expect(code, output).toBe(0);
    expect(loggedDefrags(lab)).toHaveLength(3);

    await eventually(async () => {
      const page = await served.text('/plan');
      expect(page).toContain('Done: 3 of 3 members');
      expect(page).toContain(bytes(dbSize - (await lab.status(lab.member(1))).dbSize));
      expect(page).toContain(
        millis(1000 * (await lab.member(1).metric('etcd_disk_backend_defrag_duration_seconds_sum'))),
      );
    });

    const before = scripts();
    expect(await paste(command)).toMatchObject({ code: 2, stdout: '' });
    expect(scripts()).toEqual(before);
    expect(before).toHaveLength(2);
  });

  test('is refused for the elections that only the service saw', async () => {
    const command = await offered('?all=true');
    const leader = await lab.leader();
    for (const next of [...(await lab.followers()), leader]) {
      await lab.moveLeader(next);
      await served.after(1);
    }
    await eventually(async () =>
      expect(await served.text('/plan?all=true')).toContain('3 elections in the last'),
    );
    expect(await paste(command)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('3 elections in the last ten minutes'),
    });
  });
});

test.runIf(needs('lab'))('a script stops on a cluster that was built again with the same IDs', async () => {
  const lab = await startLab({ members: 1 });
  onTestFinished(() => lab.stop());
  await fragment(lab, { megabytes: 10 });
  const operator = new Operator(lab);
  const { plan, script } = await operator.approve();
  const [member] = lab.members;
  await member.kill();
  rmSync(join(member.dataDir, 'member'), { recursive: true });
  await member.restart();
  expect(await operator.plan()).toMatchObject({ clusterId: plan.clusterId, leaderId: plan.leaderId });
  expect(await operator.execute(script)).toEqual({
    code: 1,
    output: expect.stringContaining('it was rebuilt or restored'),
  });
});
