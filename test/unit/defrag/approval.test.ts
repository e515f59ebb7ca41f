import {
  chownSync,
  cpSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { iso } from '../../../src/core/format.ts';
import { approvalOf, saveApproval } from '../../../src/outputs/plans/approvals.ts';
import { approveCommand } from '../../../src/outputs/plans/approve-command.ts';
import { scriptFor } from '../../../src/outputs/plans/script.ts';
import { planView, trackProgress } from '../../../src/outputs/plans/view.ts';
import { run } from '../../lab/run.ts';
import { day, hour, id, minute, now } from '../../support/cluster.ts';
import { clusterConfig, each, fragmented, lead, planOf, type Written } from './written.ts';

let dataDir: string;
beforeEach(() => void (dataDir = mkdtempSync(join(tmpdir(), 'planeprobe-approvals-'))));
afterEach(() => rmSync(dataDir, { recursive: true }));

const approve = (cluster = fragmented(), options = {}, at = now) =>
  saveApproval(dataDir, approvalOf(planOf(cluster, options), 'ada', at));

/** A round of serve that long after `now`, and then a look at /plan. */
async function later(ms: number, cluster: Written) {
  const report = { ...cluster.report(), observedAt: iso(now + ms) };
  await trackProgress(dataDir, report);
  return planView(dataDir, report, planOf(cluster));
}
const progress = async (ms: number, cluster: Written) => (await later(ms, cluster)).approved!.progress;

function finish(cluster: Written, ...members: number[]): Written {
  for (const n of members) {
    cluster.set('etcd-status', id(n), { dbSizeBytes: 101e6 });
    cluster.set('etcd-metrics', id(n), { defrag: { count: 1, seconds: 1.4 } });
  }
  return cluster;
}

describe('progress', () => {
  test('follows the work, and keeps the actual figures when the files regrow', async () => {
    await approve();
    expect((await progress(minute, fragmented())).state).toBe('approved');
    const busy = finish(fragmented(), 2).set('etcd-metrics', id(3), { defragmenting: true });
    expect(await progress(2 * minute, busy)).toMatchObject({
      state: 'in-progress',
      members: [{ state: 'done' }, { state: 'defragmenting' }, { state: 'waiting', actual: null }],
    });
    expect((await progress(3 * minute, finish(fragmented(), 1, 2, 3))).state).toBe('done');
    const { state, members } = await progress(3 * day, lead(fragmented(), 2));
    expect(state).toBe('done');
    expect(members[2]).toMatchObject({
      predicted: { gainBytes: 110e6, pauseSeconds: 2 },
      actual: { gainBytes: 109e6, pauseSeconds: 1.4 },
    });
  });

  test('sees a smaller file without metrics, and leaves the pause unknown', async () => {
    await approve(fragmented().without(/metrics/));
    const { members } = await progress(minute, finish(fragmented(), 2).without(/metrics/));
    expect(members[0].actual).toMatchObject({ gainBytes: 109e6, pauseSeconds: null });
  });

  test('takes the size when it arrives a round after the counter', async () => {
    await approve();
    await progress(minute, fragmented().set('etcd-metrics', id(2), { defrag: { count: 1, seconds: 1.4 } }));
    expect((await progress(1.25 * minute, finish(fragmented(), 2))).members[0].actual?.gainBytes).toBe(109e6);
  });

  test('measures the gain from the file as it had grown, and never calls an unseen one 0', async () => {
    await approve();
    const grown = fragmented().set('etcd-status', id(2), { dbSizeBytes: 350e6 });
    await progress(minute, grown);
    const after = finish(fragmented(), 2, 3)
      .set('etcd-status', id(2), { dbSizeBytes: 226e6 })
      .set('etcd-status', id(3), { dbSizeBytes: 226e6 });
    const { members } = await progress(2 * minute, after);
    expect(members.map(({ actual }) => actual?.gainBytes)).toEqual([124e6, null, undefined]);
  });

  test('counts from zero after a restart', async () => {
    await approve(fragmented().set('etcd-metrics', id(2), { defrag: { count: 5, seconds: 20 } }));
    const restarted = finish(fragmented(), 2).set('etcd-metrics', id(2), { startedAt: now + minute });
    expect((await progress(hour, restarted)).members[0].actual?.pauseSeconds).toBe(1.4);
  });

  test('is not done while NOSPACE stands', async () => {
    const alarmed = (cluster: Written) =>
      each(cluster, (member) => cluster.set('etcd-status', member, { alarms: ['NOSPACE'] }));
    await approve(alarmed(fragmented()));
    expect((await progress(minute, alarmed(finish(fragmented(), 1, 2, 3)))).summary).toContain(
      'alarm still stands',
    );
  });

  test.each<[string, number, Written, string]>([
    ['another leader', minute, lead(fragmented(), 3), 'outdated'],
    ['the planned successor as leader', minute, lead(finish(fragmented(), 2, 3), 2), 'in-progress'],
    [
      'a restored cluster',
      hour,
      finish(fragmented(), 1, 2, 3).set('etcd-status', id(1), { raftIndex: 9 }),
      'outdated',
    ],
    ['another member', minute, fragmented(4), 'outdated'],
    ['a defrag after 24 hours', day + minute, finish(fragmented(), 1, 2, 3), 'expired'],
    ['a round from before the approval', -minute, finish(fragmented(), 1, 2, 3), 'approved'],
  ])('with %s', async (_, ms, cluster, state) => {
    await approve(fragmented(), { moveLeader: true });
    expect((await progress(ms, cluster)).state).toBe(state);
  });
});

describe('steps', () => {
  const states = ({ steps }) => steps.map(({ state }) => state).join(' ');
  const tell = (file: string, ...lines: (string | number)[]) =>
    writeFileSync(file.replace(/json$/, 'status'), `${[...lines, '', ''].join('\n')}\n`);
  const second = now / 1000 + 30;

  test("without the script's word, only what a round saw is done, and a long silence is said", async () => {
    await approve();
    const first = await progress(minute, finish(fragmented(), 2));
    expect(states(first)).toBe('unseen done waiting waiting');
    expect(first.summary).toBe('Under way: 1 of 3 members defragmented.');
    expect((await progress(6 * minute, finish(fragmented(), 2))).summary).toContain(
      'Nothing has happened for 5',
    );
  });

  test("the run's own pause does not block it, and another member's failure does", async () => {
    await approve();
    const busy = () => fragmented().set('etcd-metrics', id(2), { defragmenting: true });
    expect(planOf(busy()).blockers).not.toEqual([]);
    expect((await progress(minute, busy())).blockers).toEqual([]);
    const lost = busy().fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(3), 'refused');
    expect((await progress(minute, lost)).blockers).toEqual([expect.stringMatching(/^etcd3 /)]);
  });

  test('a defrag that outlives its script is still running', async () => {
    tell(await approve(), 'stopped', 1, second, 'It timed out.', 'Wait.');
    const busy = await progress(minute, fragmented().set('etcd-metrics', id(2), { defragmenting: true }));
    expect(busy).toMatchObject({ state: 'stopped', script: { reason: 'It timed out.', next: 'Wait.' } });
    expect(states(busy)).toBe('done running waiting waiting');
  });

  test.each([
    [1, 'done'],
    [3, 'stopped'],
  ])('with every member finished, a stop at step %i reads as %s', async (step, state) => {
    tell(await approve(), 'stopped', step, second, 'A check failed.', 'Look.');
    expect((await progress(minute, finish(fragmented(), 1, 2, 3))).state).toBe(state);
  });

  test("the script's own figure for a gain comes first", async () => {
    tell(await approve(), 'pausing', 2, second, '', '', ` ${id(2)}=124000000`);
    expect((await progress(minute, finish(fragmented(), 2))).members[0].actual?.gainBytes).toBe(124e6);
  });

  test.each(['running', 'asking', 'pausing'])(
    'a script that is killed while %s has stopped',
    async (state) => {
      const file = await approve();
      tell(file, state, 1, second);
      utimesSync(file.replace(/json$/, 'status'), second + 3600, second + 3600);
      expect((await progress(hour + 45_000, fragmented())).state).toBe('in-progress');
      expect(await progress(hour + 2 * minute, fragmented())).toMatchObject({
        state: 'stopped',
        script: { reason: expect.stringContaining('no sign of life') },
      });
    },
  );

  test('a run on another host that goes silent is not in progress for ever', async () => {
    await approve();
    await progress(minute, finish(fragmented(), 2));
    expect((await progress(20 * minute, finish(fragmented(), 2))).state).toBe('stopped');
  });

  test('a later approval hides no running script, and no other plan is offered beside it', async () => {
    const first = await approve();
    await approve(finish(fragmented(), 2), {}, now + minute);
    tell(first, 'pausing', 2, second);
    const { approved, current } = await later(2 * minute, finish(fragmented(), 2));
    expect(approved?.approval.approvedAt).toBe(iso(now));
    expect(current).toMatchObject({ status: 'blocked', steps: [] });
    tell(first, 'finished', 4, second + 150);
    const ended = await later(4 * minute, finish(fragmented(), 1, 2, 3));
    expect(ended.approved).toMatchObject({ approval: { approvedAt: iso(now) }, progress: { state: 'done' } });
  });

  test('a later approval hides no run on another host', async () => {
    await approve();
    await progress(minute, finish(fragmented(), 2));
    await approve(finish(fragmented(), 2), {}, now + minute);
    expect((await progress(2 * minute, finish(fragmented(), 2))).summary).toContain('1 of 3');
  });

  test('a damaged status is ignored', async () => {
    tell(await approve(), 'finished', 'x', 1e30);
    expect(await progress(minute, fragmented())).toMatchObject({ state: 'approved', script: null });
  });
});

describe('stored approvals', () => {
  test('the latest is shown whole, and earlier ones stay', async () => {
    expect(await later(0, fragmented())).toMatchObject({ approved: null, problem: null });
    await approve();
    await approve(fragmented(), { moveLeader: true }, now + minute);
    const { approved } = await later(hour, fragmented());
    expect(approved?.approval).toEqual(
      approvalOf(planOf(fragmented(), { moveLeader: true }), 'ada', now + minute),
    );
    expect(readdirSync(join(dataDir, 'approvals/prod'))).toHaveLength(2);
  });

  test('two clusters of one name each see their own, also while down or after a restore', async () => {
    const other = fragmented();
    other.topology.clusterId = 'beef';
    for (const member of other.topology.members) member.endpoint = member.clientUrl = `${member.endpoint}1`;
    const shown = async (cluster: Written) => (await later(hour, cluster)).approved?.approval.plan.id;
    await approve();
    expect(await shown(other)).toBeUndefined();
    await approve(other, {}, now + minute);
    expect(await shown(other)).toBe(planOf(other).id);
    for (const clusterId of [fragmented().topology.clusterId, null, 'c0ffee']) {
      const first = fragmented();
      first.topology.clusterId = clusterId;
      if (clusterId === 'c0ffee') first.set('etcd-status', id(1), { raftIndex: 9 });
      expect(await shown(first)).toBe(planOf(fragmented()).id);
    }
  });

  test.each<[string, (cluster: Written) => unknown]>([
    ['another ID', ({ topology }) => (topology.clusterId = 'beef')],
    ['the same ID', (cluster) => cluster.set('etcd-status', id(1), { revision: 3, raftIndex: 9 })],
  ])('a new cluster in the same place, with %s, has no approval', async (_, rebuild) => {
    await approve();
    const cluster = fragmented();
    rebuild(cluster);
    expect((await later(hour, cluster)).approved).toBeNull();
  });

  test("belong to the data folder's owner, also when root approves", async () => {
    if (process.getuid!() === 0) chownSync(dataDir, 4321, 4321);
    const file = await approve();
    expect([file, dirname(file)].map((path) => statSync(path).uid)).toEqual(
      Array(2).fill(statSync(dataDir).uid),
    );
  });

  test('version 1 opens', async () => {
    cpSync('test/fixtures/defrag/v1', dataDir, { recursive: true });
    expect((await later(2 * day, fragmented())).approved).toMatchObject({
      approval: { approvedBy: 'ada', plan: { id: planOf(fragmented()).id } },
      progress: {
        state: 'expired',
        members: [{ actual: { gainBytes: 109e6 } }, { actual: null }, { actual: null }],
      },
    });
  });

  test.each([
    ['{"schemaVer', /JSON/],
    ['{"schemaVersion":2}', /not of version 1/],
    ['{"schemaVersion":1}', /damaged at approvedBy/],
  ])('a file holding %s is named, and the current plan still shows', async (text, problem) => {
    const file = await approve();
    writeFileSync(file, text);
    const view = await planView(dataDir, fragmented().report(), planOf(fragmented()));
    expect(view).toMatchObject({
      current: { status: 'ready' },
      approved: null,
      problem: expect.stringMatching(problem),
    });
    expect(view.problem).toContain(file);
  });

  test('a data folder that cannot be written is a clear error', async () => {
    writeFileSync(join(dataDir, 'approvals'), '');
    await expect(approve()).rejects.toThrow(/^Cannot write .*approvals/);
  });
});

describe('the command that approves', () => {
  const plan = planOf(fragmented(), { moveLeader: true });
  const approving = `plan approve ${plan.id} --cluster prod`;
  const rest = '--data-dir /data --move-leader';
  test.each([
    [
      '/usr/bin/planeprobe serve --listen :1 --config=a.yaml',
      `planeprobe ${approving} --config ${resolve('a.yaml')}`,
    ],
    [
      '/opt/planeprobe.js serve --endpoints https://u:secret@a:1,b:1 --local --password secret',
      `/bin/node /opt/planeprobe.js ${approving} --endpoints https://a:1,b:1 --user root --local`,
    ],
  ])('names the target of %s', (line, start) => {
    const invocation = { argv: ['/bin/node', ...line.split(' ')], env: { ETCDCTL_USER: 'root:secret' } };
    expect(approveCommand(plan, '/data', invocation)).toBe(`${start} ${rest} --script-dir .`);
  });

  test('brings the script out of a pod, into a new file', () => {
    const invocation = { argv: [], env: {}, pod: { namespace: 'ops', name: 'pp-0' } };
    expect(approveCommand(plan, '/data', invocation)).toBe(
      `(set -C; kubectl exec -n ops pp-0 -- planeprobe ${approving} ${rest} > "defrag-$(date +%s)-${plan.id}.sh")`,
    );
  });
});

describe('the script', () => {
  async function bash(script: string, ...args: string[]) {
    writeFileSync(join(dataDir, 'script'), script);
    return run(['/bin/bash', 'script', ...args], {
      cwd: dataDir,
      env: { HOME: dataDir, PATH: dataDir },
      check: false,
    });
  }
  const script = (by = 'ada', cluster = fragmented()) =>
    scriptFor(approvalOf(planOf(cluster), by, now - 400 * day), clusterConfig());

  test('holds IDs beyond 2^63 exactly', () => {
    const cluster = fragmented();
    cluster.topology.clusterId = 'ffffffffffffffff';
    expect(script('ada', cluster)).toContain('\ncluster_id=18446744073709551615\n');
  });

  test('expires, and takes a name as text', async () => {
    const { code, stdout, stderr } = await bash(script("'$(echo run)'\necho run"), '--yes');
    expect(stdout).toContain("approved by '$(echo run)' echo run,");
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('The approval expired') });
  });

  test.each([['--pause'], ['--pause', 'a[$(echo)]'], ['--snapshot', '--yes'], ['--force']])(
    'refuses %s %s',
    async (...args) => {
      expect(await bash(script(), ...args)).toMatchObject({
        code: 3,
        stdout: '',
        stderr: expect.stringContaining('Usage'),
      });
    },
  );

  test('does nothing when it was cut short', async () => {
    expect((await bash(script().slice(0, -10), '--yes')).stdout).toBe('');
  });
});
