import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { distributionNames } from '../../../src/core/config/distributions.ts';
import { approvalOf, saveApproval } from '../../../src/outputs/plans/approvals.ts';
import { approveCommand } from '../../../src/outputs/plans/approve-command.ts';
import { planRepair } from '../../../src/outputs/plans/repair/plan.ts';
import { repairRequest } from '../../../src/outputs/plans/repair/request.ts';
import { scriptFor } from '../../../src/outputs/plans/script.ts';
import { renderPlanText } from '../../../src/outputs/plans/text.ts';
import { planView } from '../../../src/outputs/plans/view.ts';
import { planPage } from '../../../src/outputs/report/html/pages.ts';
import { address, id } from '../../support/cluster.ts';
import { clusterConfig } from '../defrag/written.ts';
import { folder } from '../history/rounds.ts';
import { live } from '../report/samples.ts';
import { down, ready, soundBoot, withoutQuorum, type Written } from './support.ts';

const planOf = (cluster: Written, options: object, config = {}) =>
  planRepair(cluster.report(), clusterConfig(config), repairRequest(options)!);
const work = ({ steps }) =>
  steps.flatMap(({ kind, member }) => (kind === 'check' ? [] : `${kind} ${member.at(-1)}`)).join(', ');
const wiped = (cluster: Written, ...masters: number[]) =>
  masters.reduce(
    (it, n) => it.add('master-boot', address(n), { ...soundBoot, dataDir: null, etcdData: false }),
    cluster,
  );
const replace = { replace: 'master-03' };
const restore = { restore: true };

describe('replace', () => {
  test('saves a snapshot first, and removes before it joins', () => {
    const plan = planOf(down(ready(), 3), replace);
    expect(work(plan)).toBe('snapshot 1, stop 3, remove 3, remove-node 3, clean 3, copy 3, token 3, join 3');
    expect(renderPlanText(plan, '')).toContain(`\nctl member remove ${id(3)}\nEOF\n`);
    expect(work(planOf(ready(), replace))).toContain('snapshot 1, drain 3, stop 3');
  });

  test.each<[string, Written]>([
    ['etcd2 is down', down(ready(), 2)],
    ['etcd2 is down', down(ready(5), 2, 3)],
    ['not seen to have quorum', withoutQuorum(ready(), 2, 3)],
    ['Give --distribution', ready().without(/master-boot/)],
    [
      'nothing could join',
      ready().add('master-boot', address(1), {
        ...soundBoot,
        endpoint: { name: 'a', addresses: [address(3)] },
      }),
    ],
  ])('is blocked: %s', (blocker, cluster) => {
    expect(planOf(cluster, replace)).toMatchObject({
      status: 'blocked',
      steps: [],
      blockers: [expect.stringContaining(blocker)],
    });
  });

  test.each(['kubeadm', 'kubespray'])(
    'on %s, disarms a CORRUPT alarm once the member is stopped',
    (distribution) => {
      const cluster = ready();
      for (const n of [1, 2, 3]) cluster.set('etcd-status', id(n), { alarms: ['CORRUPT'] });
      const plan = planOf(cluster, replace, { distribution });
      expect(work(plan)).toMatch(/^snapshot 1, stop 3, (remove 3, )?disarm 3, /);
      // Under an alarm, etcdctl calls every member unhealthy.
      const before = plan.steps.slice(
        0,
        plan.steps.findIndex(({ kind }) => kind === 'disarm'),
      );
      expect(before.map(({ command }) => command).join()).not.toContain('endpoint health');
    },
  );

  test.each([
    [`memberID:${BigInt(`0x${id(3)}`)} alarm:CORRUPT `, 0],
    ['alarm:CORRUPT ', 0],
    [`memberID:${BigInt(`0x${id(2)}`)} alarm:CORRUPT `, 1],
  ])('under the alarm "%s", its first check exits with %i', (alarm, status) => {
    const cluster = ready().set('etcd-status', id(3), { alarms: ['CORRUPT'] });
    const { command } = planOf(cluster, replace).steps[0];
    const input = `ctl() { echo '${alarm}'; }\n${command.slice(command.indexOf('alarms='), -'EOF'.length)}`;
    expect(spawnSync('bash', ['-es'], { input }).status).toBe(status);
  });

  test('is blocked with two voters, and names the masters after a slip', () => {
    expect(planOf(ready(2), { replace: 'etcd2' }).blockers[0]).toContain('would cost quorum');
    expect(() => planOf(ready(), { replace: 'master-3' })).toThrow(/not a master.*master-03/);
  });

  test.each(['a b', 'a;reboot', 'a\nEOF', '$(id)', '-rf'])('puts no Node named %j into a command', (node) => {
    const cluster = ready();
    cluster.topology.hosts[2].node = node;
    expect(planOf(cluster, replace)).toMatchObject({ status: 'blocked', steps: [] });
  });
});

describe('restore', () => {
  const lostTwo = () => withoutQuorum(ready(), 1, 3);

  test.each<[string, Written, object]>([
    ['etcd has quorum', ready(), {}],
    ['etcd has quorum', down(ready(), 1), { snapshot: '/s.db' }],
    ['--lost master-01,master-03', lostTwo(), {}],
    ['--lost master-01,master-03', lostTwo(), { lost: 'master-03' }],
    ['--lost master-01,master-03', wiped(lostTwo(), 1), { snapshot: '/s.db' }],
    ['A majority of the members runs', withoutQuorum(ready()), {}],
    ['The data of master-01 is lost', wiped(lostTwo(), 1, 3), { from: 'master-01' }],
    ['master-02 answers', lostTwo(), { lost: 'master-02,master-03' }],
    ['No member answers', withoutQuorum(ready(), 1, 2, 3), { lost: 'master-01, master-03' }],
  ])('is blocked: %s', (blocker, cluster, options) => {
    const { status, blockers } = planOf(cluster, { ...restore, ...options });
    expect([status, blockers[0]]).toEqual(['blocked', expect.stringContaining(blocker)]);
  });

  test.each<[Written, object]>([
    [wiped(lostTwo(), 1, 3), {}],
    [lostTwo(), { lost: 'etcd1;MASTER-03' }],
  ])('stops every master, restores one and joins the others to it', (cluster, options) => {
    const plan = planOf(cluster, { ...restore, ...options });
    expect(work(plan)).toMatch(
      /^prepare 2, stop 1, stop 3, stop 2, restore 2, start 2, start 2, .*join 1, .*join 3$/,
    );
    expect(plan.why).toContain('Every write up to its revision, 8,000, is kept');
  });

  test('picks the newest data that is sound', () => {
    const lost = { ...restore, lost: 'etcd1,etcd2,etcd3' };
    const cluster = () =>
      withoutQuorum(ready(5), 1, 2, 3).set('etcd-status', id(5), { revision: 8100, appliedIndex: 9100 });
    expect(planOf(cluster(), lost).why).toMatch(/from master-05, .*master-04 is at 8,000/);
    expect(planOf(cluster().set('etcd-status', id(5), { alarms: ['CORRUPT'] }), lost).why).toContain(
      'from master-04',
    );
  });

  test('says only that a master which answers is not lost', () => {
    const plan = planOf(lostTwo(), { ...restore, lost: 'master-01,master-02' });
    expect(plan.blockers).toEqual([expect.stringContaining('master-02 answers')]);
    expect(plan.why).not.toContain('only member that answers');
  });

  test('rolls back a healthy cluster only when asked, and its ID covers the file but not the writes', () => {
    const back = (snapshot: string, cluster = ready()) =>
      planOf(cluster, { ...restore, snapshot, rollBack: true });
    expect(back('/a.db').status).toBe('ready');
    expect(back('/a.db').warnings.join()).toContain('stops the whole control plane');
    expect(back('/a.db', ready().set('etcd-status', id(3), { revision: 8001, appliedIndex: 9001 })).id).toBe(
      back('/a.db').id,
    );
    expect(back('/b.db').id).not.toBe(back('/a.db').id);
    expect(approveCommand(back('/a.db'))).toContain('--restore --snapshot /a.db --roll-back');
  });

  test('says that a survivor has its own data, before a snapshot replaces it', () => {
    const { status, why } = planOf(wiped(lostTwo(), 1, 3), { ...restore, snapshot: '/s.db' });
    expect([status, why]).toEqual(['ready', expect.stringContaining('master-02 still has its own data')]);
  });

  test.each([8000, 1_000_008_000, 3_700_000_000])(
    'from revision %i, even the oldest snapshot ends above it',
    (revision) => {
      const cluster = ready();
      for (const n of [1, 2, 3]) cluster.set('etcd-status', id(n), { revision });
      const { steps } = planOf(cluster, { ...restore, snapshot: '/s.db', rollBack: true });
      const [, bump] = /--bump-revision (\d+) /.exec(steps.find(({ kind }) => kind === 'restore')!.command)!;
      expect(Number(bump)).toBeGreaterThan(revision + 4e8);
    },
  );

  test('offers no roll-back that kubespray would skip', () => {
    const back = { ...restore, snapshot: '/s.db', rollBack: true };
    expect(planOf(ready(), back, { distribution: 'kubespray' }).blockers).toEqual([
      expect.stringContaining('only if it finds quorum lost'),
    ]);
  });

  test('leaves the old data in place until the new is whole', () => {
    const dir = folder();
    const { id: planId, steps } = planOf(ready(), { ...restore, snapshot: '/s.db', rollBack: true });
    const lines = steps
      .find(({ kind }) => kind === 'restore')!
      .command.replace(/^ssh .*\n|\nEOF$/g, '')
      .replaceAll(`/var/lib/planeprobe-plan-${planId}`, dir)
      .replaceAll('/var/lib/etcd', `${dir}/etcd`);
    mkdirSync(join(dir, 'etcd/member/old'), { recursive: true });
    mkdirSync(join(dir, 'manifests'));
    writeFileSync(join(dir, 'manifests/etcd.yaml'), '');
    const run = (restorer: string) => {
      writeFileSync(join(dir, 'restorer'), `#!/bin/sh\n${restorer}\n`, { mode: 0o755 });
      return [spawnSync('bash', ['-es'], { input: lines }).status, ...readdirSync(join(dir, 'etcd/member'))];
    };
    expect(run('mkdir -p new/member/half; exit 1')).toEqual([1, 'old']);
    expect(run('mkdir -p new/member/restored')).toEqual([0, 'restored']);
    expect(readdirSync(join(dir, 'old-member'))).toEqual(['old']);
  });

  test.each([
    { restore: false, snapshot: '/s.db' },
    { rollBack: true },
    { snapshot: 'here.db' },
    { snapshot: '/a b' },
    { login: '-oProxy' },
    replace,
  ])('refuses %j', (options) => {
    expect(() => repairRequest({ ...restore, ...options })).toThrow(/--|not both/);
  });
});

test.each(distributionNames)(
  'every command for %s is valid bash, and only kubeadm claims to have been run',
  (distribution) => {
    const plans = [
      planOf(ready(), { ...replace, login: 'ops' }, { distribution }),
      planOf(withoutQuorum(ready(), 3), { ...restore, snapshot: '/s.db', rollBack: true }, { distribution }),
    ];
    for (const { steps, warnings } of plans) {
      const commands = steps.map(({ command }) => command).join('\n');
      // The second form opens the here-documents, which the masters' shells read.
      for (const input of [commands, commands.replace(/^ssh .*$/gm, '{').replace(/^EOF$/gm, '}')])
        expect(spawnSync('bash', ['-n'], { input, encoding: 'utf8' })).toMatchObject({
          status: 0,
          stderr: '',
        });
      expect(steps.at(-1)!.kind).toBe('check');
      expect(warnings.join().includes('have not been run')).toBe(distribution !== 'kubeadm');
    }
  },
);

test('the script stops at a failure, goes on from there, tells /plan, and is then spent', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'planeprobe-repair-'));
  const cluster = down(ready(), 3);
  cluster.topology.clusterId = `${process.pid}${Date.now() % 1e6}`;
  onTestFinished(() => {
    for (const it of [dir, `/tmp/planeprobe-defrag-${BigInt(`0x${cluster.topology.clusterId}`)}`])
      rmSync(it, { recursive: true });
  });
  const plan = planOf(cluster, replace);
  const approval = approvalOf(plan, 'ada', Date.now());
  writeFileSync(join(dir, 'script'), scriptFor(approval, clusterConfig(), await saveApproval(dir, approval)));
  writeFileSync(
    join(dir, 'ssh'),
    '#!/bin/bash\nlines=$(cat); echo "$lines" >>ran; [[ -z $FAIL || $lines != *$FAIL* ]]\n',
    { mode: 0o755 },
  );
  const run = (FAIL = '') =>
    spawnSync('bash', ['script', '--yes'], {
      cwd: dir,
      env: { HOME: dir, PATH: `${dir}:/usr/bin:/bin`, FAIL },
      encoding: 'utf8',
    });
  const view = () => planView(dir, cluster.report(), plan);
  const count = (text: string) => readFileSync(join(dir, 'ran'), 'utf8').split(text).length - 1;

  expect(planPage(await view(), live)).toContain('--replace master-03');
  expect(run('kubeadm reset')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Clean master-03'),
  });
  expect((await view()).approved!.progress.steps.map(({ state }) => state).join(' ')).toBe(
    'done done done done stopped waiting waiting waiting',
  );
  expect(count('--control-plane')).toBe(0);
  expect(run().status).toBe(0);
  expect(run().stdout).toContain('spent');
  expect([count('member remove'), count('kubeadm reset'), count('--control-plane')]).toEqual([1, 2, 1]);
  expect((await view()).approved).toMatchObject({ approval, progress: { state: 'done' } });
});
