import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { fragment, needs, program, run, startLab, type Lab } from '../lab/index.ts';
import { cli, etcdAccess, writeConfig } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { defragOrder, loggedDefrags, Operator, steadyLeader } from './defrag/operator.ts';

describe.runIf(needs('lab', 'shellcheck'))("the defrag script's guards", () => {
  const oddName = `it's "$(echo >pwned)" \`echo >pwned\` ; "ID":1`;
  let lab: Lab;
  let operator: Operator;
  let approved: Awaited<ReturnType<Operator['approve']>>;
  beforeAll(async () => {
    lab = await startLab({ etcdFlags: steadyLeader });
    const [follower] = await lab.followers();
    await follower.restart([`--name=${oddName}`]);
    await fragment(lab, { megabytes: 10 });
    operator = new Operator(lab);
    approved = await operator.approve();
  });
  afterAll(() => lab?.stop());

  /** An `ETCDCTL` that runs this bash first. */
  const wrapped = (bash: string) => ({
    ETCDCTL: operator.write('wrapper', `#!/bin/bash\n${bash}\nexec etcdctl "$@"\n`),
  });
  const edited = (from: RegExp, to: string) =>
    operator.write('edited.sh', readFileSync(approved.script, 'utf8').replace(from, to));

  async function expectStop(ended: Promise<{ code: number; output: string }>, reason: string) {
    const before = loggedDefrags(lab).length;
    expect(await ended).toEqual({ code: 1, output: expect.stringContaining(`STOPPED: ${reason}`) });
    expect(loggedDefrags(lab)).toHaveLength(before);
  }

  test('approve refuses another ID, and says what the ID is now', async () => {
    await eventually(async () => {
      const refused = await operator.cli(['plan', 'approve', approved.plan.id, '--move-leader']);
      expect(refused).toMatchObject({
        code: 2,
        stdout: '',
        stderr: expect.stringContaining('no longer holds'),
      });
    });
    expect(readdirSync(join(operator.dataDir, 'approvals/lab'))).toHaveLength(1);
  });

  test('with several clusters it wants one to be picked', async () => {
    const config = writeConfig(lab, etcdAccess(lab), { ...etcdAccess(lab), name: 'other' });
    expect(await cli(['plan', '--config', config])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('lab and other. Pick one with --cluster'),
    });
    await eventually(async () => {
      const picked = await cli(['plan', '--config', config, '--cluster', 'other', '-o', 'json']);
      expect(picked.code).toBe(0);
      expect(JSON.parse(picked.stdout)).toMatchObject({ cluster: 'other', status: 'not-needed', steps: [] });
    });
  });

  test('an expired script, or one for another cluster, does nothing', async () => {
    await expectStop(operator.execute(edited(/^expires_at=.*/m, 'expires_at=1')), 'The approval expired');
    const other = edited(/^cluster_id=.*/m, 'cluster_id=18446744073709551615');
    await expectStop(
      operator.execute(other),
      `${(await lab.leader()).clientUrl} answers with another cluster ID`,
    );
  });

  test('silence and Ctrl-C stop it, and a second copy is kept out', async () => {
    await expectStop(operator.answer(approved.script, ''), 'Nobody answered');
    const waiting = operator.start(approved.script);
    await waiting.prints('[y/N]');
    await expectStop(operator.execute(approved.script), 'Another script is running');
    waiting.child.kill('SIGINT');
    await expectStop(waiting.ended, 'Interrupted');
  });

  test('a snapshot that is damaged or not on the host comes before any defrag', async () => {
    const snapshot = join(operator.dir, 'damaged.db');
    const damaged = wrapped(
      `[[ $* != *"snapshot save"* ]] || { etcdctl "$@"; echo rot | dd of=${snapshot} bs=1 seek=99999 conv=notrunc; exit; }`,
    );
    await expectStop(
      operator.execute(approved.script, ['--snapshot', snapshot], damaged),
      `${snapshot} is damaged`,
    );
    const inside = wrapped(`set -- "\${@/#\\/inside/${operator.dir}}"`);
    const ended = operator.execute(approved.script, ['--snapshot=/inside/a.db'], inside);
    await expectStop(ended, '/inside/a.db is not on this host');
  });

  test('a snapshot that would fill the disk is not taken', async () => {
    const huge = edited(/^wal_margin=.*/m, `wal_margin=${1e15}`);
    const ended = operator.execute(huge, ['--snapshot', lab.dir], {
      PATH: `${operator.dir}/bin:/usr/bin:/bin`,
    });
    await expectStop(ended, `${lab.dir} has `);
  });

  test('a new alarm stops it', async () => {
    const alarmed = wrapped(
      `[[ $* != *"endpoint status"* ]] || { out=$(etcdctl "$@"); echo "\${out%??\\]}"',"errors":["memberID:1 alarm:CORRUPT "]}}]'; exit; }`,
    );
    await expectStop(operator.execute(approved.script, [], alarmed), 'A new alarm stands: CORRUPT');
  });

  test('a member that pauses after its check keeps the next one from starting', async () => {
    const [, , leader] = defragOrder(lab, approved.plan);
    const [paused] = (await lab.followers()).slice(-1);
    // The leader is checked last. Its status comes four times before the first defrag: twice in each check.
    const pausing = wrapped(`[[ $1 == *=${leader.clientUrl} && $* == *'endpoint status'* ]] && echo >>count
      [[ $(wc -l <count) != 4 ]] || kill -STOP ${paused.daemon.pid}`);
    const { code, output } = await operator
      .execute(approved.script, [], pausing)
      .finally(() => paused.thaw());
    expect({ code, output }).toEqual({
      code: 1,
      output: expect.stringContaining('something else may be defragmenting'),
    });
    expect(loggedDefrags(lab)).toEqual([]);
    await lab.healthy();
  });

  test('a defrag that outlives etcdctl is not repeated, in that run or the next', async () => {
    const names = defragOrder(lab, approved.plan).map(({ name }) => name);
    const [first] = defragOrder(lab, approved.plan);
    const impatient = wrapped(
      '[[ ${*: -1} != defrag ]] || { etcdctl "$@" &>/dev/null; echo "context deadline exceeded"; exit 1; }',
    );
    const snapshot = operator.write('earlier.db', 'precious');
    const { code, output } = await operator.execute(approved.script, ['--snapshot', snapshot], impatient);
    expect(code).toBe(1);
    expect(output).toMatch(/timed out: context deadline exceeded[^]*may still be defragmenting/);
    expect(readFileSync(snapshot, 'utf8')).toBe('precious');

    const silent = wrapped(`[[ $1 != *=${first.clientUrl} ]] || exit 1`);
    const tooSoon = await operator.execute(approved.script, [], silent);
    expect(tooSoon).toEqual({ code: 1, output: expect.stringContaining('may still be defragmenting') });

    const again = await operator.execute(approved.script, ['--pause', '1']);
    expect(again.code, again.output).toBe(0);
    const defrags = loggedDefrags(lab);
    expect(defrags.map(({ name }) => name)).toEqual(names);
    expect(defrags[2].from - defrags[1].to).toBeGreaterThanOrEqual(1000);

    expect(again.output).toContain(`Defragmented ${oddName}`);
    expect(existsSync(join(operator.dir, 'pwned'))).toBe(false);
  });

  test('passes shellcheck, whatever the members are called', async () => {
    expect(await run([program('shellcheck'), approved.script])).toMatchObject({ code: 0, stdout: '' });
  });

  test("somebody else's defrag during the run stops it", async () => {
    await fragment(lab, { megabytes: 10 });
    const { plan, script } = await operator.approve('--all');
    const other = defragOrder(lab, plan)[1];
    const waiting = operator.start(script);
    await waiting.prints('[y/N]');
    await lab.etcdctl(['defrag', '--command-timeout=60s'], { member: other });
    waiting.child.stdin.end('y\n');
    await expectStop(waiting.ended, 'Something else has defragmented');
  });

  test('a new learner stops the old script, and is left out of the next plan', async () => {
    const learner = await lab.addMember({ learner: true });
    await expectStop(operator.execute(approved.script), 'The membership has changed');
    const { plan, script } = await operator.approve('--all');
    expect(plan.members.at(-1)).toMatchObject({
      id: learner.id,
      leftOut: expect.stringContaining('learner'),
    });
    expect(defragOrder(lab, plan)).not.toContain(learner);
    await expectStop(operator.answer(script, 'n\n'), 'You did not say yes');
  });
});

describe.runIf(needs('lab', 'etcd@3.5-late', 'etcdctl@3.5-late'))('a defrag with user and password', () => {
  test('keeps the password out of the plan, the script, the stored file and command lines', async () => {
    const lab = await startLab({
      members: 1,
      etcd: '3.5-late',
      tls: false,
      auth: true,
      etcdFlags: ['--bcrypt-cost=4'],
    });
    onTestFinished(() => lab.stop());
    const { password } = lab.login!;
    const operator = new Operator(lab);
    const { plan, script } = await operator.approve('--all');
    expect(await operator.execute(script)).toEqual({
      code: 1,
      output: expect.stringContaining('ETCDCTL_PASSWORD'),
    });

    const ETCDCTL = operator.write('logged', '#!/bin/bash\necho "$*" >>calls\nexec etcdctl "$@"\n');
    const { code, output } = await operator.execute(script, [], { ETCDCTL, ETCDCTL_PASSWORD: password });
    expect(code, output).toBe(0);
    expect(loggedDefrags(lab)).toHaveLength(1);

    const text = await eventually(async () => {
      const { stdout } = await cli(['plan', '--all', ...lab.flags()]);
      expect(stdout).toContain('--user=root ');
      return stdout;
    });
    const folder = join(operator.dataDir, 'approvals/lab');
    const files = [script, join(operator.dir, 'calls'), join(folder, readdirSync(folder)[0])];
    const all = [JSON.stringify(plan), text, output, ...files.map((file) => readFileSync(file, 'utf8'))];
    expect(all.filter((each) => each.includes(password))).toEqual([]);
  });
});
