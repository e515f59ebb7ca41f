import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bytes, millis } from '../../src/core/format.ts';
import { fragment, needs, run, startLab, waitFor, type Lab } from '../lab/index.ts';
import { cli, etcdAccess, writeConfig } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { clusterOf, Served } from '../support/served.ts';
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
    await expectStop(operator.execute(approved.script), 'This script is already running');
    waiting.child.kill('SIGINT');
    await expectStop(waiting.ended, 'Interrupted');
  });

  test('a snapshot that is damaged, unchecked or not on the host comes before any defrag', async () => {
    const damaged = wrapped('[[ $* != *"snapshot save"* ]] || { echo torn >"${*: -1}"; exit 0; }');
    await expectStop(operator.execute(approved.script, [], damaged), 'Neither etcdutl nor etcdctl');
    // As etcdctl 3.6 does.
    const onlyHelp = wrapped('[[ $* != "snapshot status"* ]] || { echo "NAME: snapshot"; exit 0; }');
    await expectStop(operator.execute(approved.script, [], onlyHelp), 'Neither etcdutl nor etcdctl');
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

  test('a defrag that outlives etcdctl is not repeated, in that run or the next', async () => {
    const names = defragOrder(lab, approved.plan).map(({ name }) => name);
    const [first] = defragOrder(lab, approved.plan);
    const impatient = wrapped(
      '[[ ${*: -1} != defrag ]] || { etcdctl "$@" &>/dev/null & echo "context deadline exceeded"; exit 1; }',
    );
    const snapshot = operator.write('earlier.db', 'precious');
    const { code, output } = await operator.execute(approved.script, ['--snapshot', snapshot], impatient);
    expect(code).toBe(1);
    expect(output).toMatch(/timed out: context deadline exceeded[^]*may still be defragmenting/);
    expect(readFileSync(snapshot, 'utf8')).toBe('precious');
    await waitFor(() => loggedDefrags(lab)[0]?.to < Infinity);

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
    await run(['shellcheck', approved.script]);
  });

  test("under kubeadm it finds etcdctl through crictl, and the snapshot lands in etcd's folder", async () => {
    const { host, dataDir } = lab.member(1);
    const etcd = { ...etcdAccess(lab).etcd, dataDir };
    const master = new Operator(lab, { distribution: 'kubeadm', etcd });
    rmSync(join(master.dir, 'bin/etcdctl'));
    // Stands in for the container: its own /etc/kubernetes, no variables, and no etcdutl.
    master.write(
      'bin/crictl',
      `#!/bin/bash
      [[ $* != 'ps -q --label io.kubernetes.container.name=etcd' ]] || { echo c0ffee; exit; }
      [[ "$1 $2 $3" == 'exec c0ffee etcdctl' ]] || exit 1
      shift 3
      exec -c ${master.etcdctl} "\${@/=\\/etc\\//=${host.path('/etc')}/}"`,
    );
    const { plan, script } = await master.approve('--all');
    const before = loggedDefrags(lab).length;
    const { output } = await master.answer(script, 'y\n');
    expect(loggedDefrags(lab), output).toHaveLength(before + 1);
    expect(output).toContain(`at ${dataDir}/planeprobe-lab-`);
    const env = { PATH: `${master.dir}/bin:${process.env.PATH}` };
    for (const { command } of plan.steps.slice(0, 3)) await run(['bash', '-c', command], { env });
    expect(readdirSync(dataDir).filter((name) => name.endsWith('.db'))).toHaveLength(2);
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

describe.runIf(needs('lab'))('an approval while serve runs', () => {
  test('takes the ID that /plan shows, and /plan then sets the actual gain beside the forecast', async () => {
    const lab = await startLab({ members: 1 });
    onTestFinished(() => lab.stop());
    await fragment(lab, { megabytes: 10 });
    const operator = new Operator(lab);
    const clusters = [clusterOf(lab, { thresholds: { fragmentedMinBytes: 1e6 } })];
    const served = await new Served(lab, { dataDir: operator.dataDir, clusters }).start();
    const id = await waitFor(async () => /plan approve ([\da-f]{8})/.exec(await served.text('/plan'))?.[1]);

    const { dbSize } = await lab.status(lab.member(1));
    const stdout = await waitFor(
      async () => (await operator.cli(['plan', 'approve', id, '--by', 'Ada'])).stdout,
    );
    await eventually(async () => expect(await served.text('/plan')).toContain('Approved by Ada'));
    expect((await operator.execute(operator.write('defrag.sh', stdout))).code).toBe(0);
    await eventually(async () => {
      const page = await served.text('/plan');
      expect(page).toContain('Done: 1 of 1 member');
      expect(page).toContain(bytes(dbSize - (await lab.status(lab.member(1))).dbSize));
      expect(page).toContain(
        millis(1000 * (await lab.member(1).metric('etcd_disk_backend_defrag_duration_seconds_sum'))),
      );
    });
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
