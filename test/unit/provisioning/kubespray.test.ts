import { describe, expect, test } from 'vitest';
import { analyzed, fixture } from './analyzed.ts';

const lineOf = (text: string, pattern: RegExp) =>
  text.split('\n').findLastIndex((line) => pattern.test(line)) + 1;
const row = (host: string, failed = 0, rescued = 0) =>
  `${host} : ok=5 changed=1 unreachable=0 failed=${failed} skipped=0 rescued=${rescued} ignored=0\n`;
const task = (name: string, ...results: string[]) => `TASK [${name}] *****\n${results.join('\n')}\n\n`;
const fatal = (host: string, result: object) => `fatal: [${host}]: FAILED! => ${JSON.stringify(result)}`;
const recap = (...rows: string[]) => `PLAY RECAP *****\n${rows.join('')}`;
const wait = 'kubernetes/control-plane : Wait for new control plane nodes to be Ready';

describe('captured logs', () => {
  test('a success shows its verdict, stage and slowest tasks, despite ignored and rescued failures', async () => {
    const log = fixture('succeeded.log');
    const { status, headline, found, run, provisioning } = await analyzed(log);
    expect({ status, found }).toEqual({ status: 'ok', found: [] });
    expect(headline).toMatch(/kubespray run succeeded on 2 hosts/);
    expect(run.ignored.map(({ task }) => task)).toEqual([
      'etcd : Get currently-deployed etcd version',
      'etcd : Configure | Check if member is in etcd cluster',
    ]);
    expect(run.rescued).toMatchObject([{ host: 'node1', message: 'Port 6443 is in use' }]);
    const [, name, seconds] = /={70} ?\n(.*) -+ ([\d.]+)s/.exec(log);
    expect(provisioning.kubespray).toMatchObject([{ verdict: 'succeeded', stage: 'resolv-conf', hosts: 2 }]);
    expect(provisioning.kubespray[0].slowest).toHaveLength(5);
    expect(provisioning.kubespray[0].slowest[0]).toEqual({
      task: name,
      seconds: Number(seconds),
      cite: `in:${lineOf(log, /={70}/) + 1}`,
    });
  });

  test.each([
    [
      'failed-yaml.log',
      'node1',
      'control-plane',
      /\(retry\)": error execution phase wait-control-plane: could not use token \[redacted\] \(/,
      /needs reset\.yml first/,
    ],
    [
      'failed-colour-vv.log',
      'node1',
      'add-ons',
      /MetalLB.*localhost:8080 was refused/,
      /HOME.*no reason to run reset/,
    ],
    [
      'failed-loop-vvv.log',
      'node2',
      'runtime',
      /Download item": Request failed: https:\/\/\[redacted\]@192.0.2.7\/runc/,
      /run the same playbook again/,
    ],
    [
      'unreachable.log',
      'node2',
      'bootstrap',
      /was unreachable .* No route to host/,
      /Restore SSH access to node2/,
    ],
  ])('%s', async (file, host, stage, evidence, next) => {
    const log = fixture(file);
    const { status, found, findings, provisioning, everything } = await analyzed(log);
    expect({ status, found }).toEqual({
      status: 'critical',
      found: [`kubespray-failed ${host} critical cause`],
    });
    expect(provisioning.kubespray[0].stage).toBe(stage);
    expect(findings[0].evidence[0]).toMatch(evidence);
    const line = Number(/\(in:(\d+)\)$/.exec(findings[0].evidence[0])[1]);
    expect(log.split('\n')[line - 1]).toMatch(new RegExp(`(fatal|failed): \\[${host}`));
    expect(findings[0].next).toMatch(next);
    expect(everything).not.toMatch(/correct-horse|9f3kd82hs6a1pz0w/);
  });

  test('a hidden /usr/local is named, on both hosts', async () => {
    const { findings } = await analyzed(fixture('failed-usr-local.log'));
    expect(findings).toMatchObject([{ hosts: ['node1', 'node2'], next: expect.stringContaining('findmnt') }]);
    expect(findings[0].evidence).toContainEqual(expect.stringMatching(/Stage reached: etcd .* no kubelet/));
  });

  test('of the runs that log_path appends, the last counts', async () => {
    const { found, findings } = await analyzed(fixture('half-built-log-path.log'));
    expect(found).toEqual([
      'kubespray-half-built node1 critical cause',
      'kubespray-failed node1 critical symptom',
    ]);
    expect(findings[0].next).toMatch(/Rerunning will not fix it.*reset\.yml destroys/);
    expect(findings[1].evidence).toContainEqual(
      expect.stringContaining('before it in this log failed at the stage etcd'),
    );
    expect((await analyzed(fixture('failed-yaml.log') + fixture('succeeded.log'))).status).toBe('ok');
  });
});

test.each(['    ', 'null_resource.k8s (local-exec): '])('a margin of %j changes nothing', async (margin) => {
  const log = fixture('failed-yaml.log');
  expect((await analyzed(log.replace(/^/gm, margin))).findings).toEqual((await analyzed(log)).findings);
});

describe('without a whole recap', () => {
  const ok = fixture('succeeded.log');
  test.each([
    ['no recap', ok.slice(0, ok.indexOf('PLAY RECAP'))],
    ['a recap that lacks a host', ok.slice(0, ok.search(/^node2 +:/m))],
    ['a new run after a success', ok + ok.slice(0, 900)],
    ['a fatal line alone', fatal('node1', { msg: 'boom' })],
  ])('%s is unknown', async (_, log) => {
    const { status, findings } = await analyzed(log);
    expect(status).toBe('unknown');
    expect(findings).toMatchObject([{ id: 'kubespray-unfinished', severity: 'info' }]);
  });

  test('a last failure is offered with its fix, and one that the run went past is not', async () => {
    const failing = task('etcd : Copy', fatal('node1', { msg: 'Missing sudo password' }));
    expect((await analyzed(failing)).findings[0].next).toContain('--ask-become-pass');
    expect((await analyzed(failing + task('etcd : Next', 'ok: [node1]'))).run.failures).toEqual([]);
  });
});

describe('which failure is real', () => {
  test('...ignoring forgives only its own host', async () => {
    const log = task('etcd : A', fatal('a', { msg: 'real' }), fatal('b', { msg: 'forgiven' }), '...ignoring');
    const { run } = await analyzed(log + recap(row('a', 1), row('b')));
    expect(run).toMatchObject({ failures: [{ host: 'a', message: 'real' }], rescued: [] });
  });

  test('a failure in an always block does not hide the first', async () => {
    const log = ['rescued', 'real', 'clean-up']
      .map((msg) => task(`etcd : ${msg}`, fatal('a', { msg })))
      .join('');
    const { run } = await analyzed(log + recap(row('a', 2, 1)));
    expect(run).toMatchObject({ failures: [{ message: 'real' }], rescued: [{ message: 'rescued' }] });
  });

  test('retries are no failure', async () => {
    const log = `FAILED - RETRYING: [a]: Wait (3 retries left).\n${task('etcd : Wait', 'ok: [a]')}${recap(row('a'))}`;
    expect((await analyzed(log)).status).toBe('ok');
  });

  test('a recap alone fails without naming a task', async () => {
    expect((await analyzed(recap(row('a'), row('b', 1)))).found).toEqual([
      'kubespray-failed b critical symptom',
    ]);
  });

  test("community.general's YAML, whose first line holds `changed`", async () => {
    const log = task(
      'etcd : A [x] | b',
      'fatal: [a]: FAILED! => changed=false',
      '  msg: |-',
      '    two',
      '    lines',
    );
    expect((await analyzed(log + recap(row('a', 1)))).run.failures).toMatchObject([
      { task: 'etcd : A [x] | b', message: 'two lines' },
    ]);
  });

  test('a result that a terminal has wrapped, at any width', async () => {
    const msg = 'the member did not answer within the allowed time '.repeat(6).trim();
    for (let width = 60; width < 100; width++) {
      const wrapped = fatal('a', { changed: false, msg }).match(new RegExp(`.{1,${width}}`, 'g'));
      expect(
        (await analyzed(task('etcd : A', ...wrapped) + recap(row('a', 1)))).run.failures[0].message,
      ).toBe(msg);
    }
  });
});

describe('reset.yml is advised only for a cluster that never worked', () => {
  const waited = (...ready: object[]) =>
    task(wait, fatal('a', { msg: '', stdout: ready.length ? JSON.stringify(ready, null, 4) : '' })) +
    recap(row('a', 1));
  const noCni = { status: 'False', message: 'reason:NetworkPluginNotReady' };

  test.each([
    ['some nodes are Ready', waited({ status: 'True' }, noCni)],
    ['a kubelet is silent', waited({ status: 'Unknown' })],
    ['it is an upgrade', `PLAY [Prepare nodes for upgrade] ***\n${waited(noCni)}`],
  ])('not when %s', async (_, log) => {
    const { found, findings } = await analyzed(log);
    expect(found).toEqual(['kubespray-failed a critical cause']);
    expect(findings[0].next).toMatch(/no reason to run reset|Do not run cluster\.yml or reset/);
  });

  test.each([
    ['the result does not say why', waited()],
    ['an earlier run completed', `${fixture('succeeded.log')}${waited(noCni)}`],
  ])('only as a suspicion when %s', async (_, log) => {
    expect((await analyzed(log)).found).toContain('kubespray-half-built a critical suspected');
  });
});

test.each([
  [['kubernetes/preinstall', 'network_plugin/calico'], 'preinstall'],
  [['kubernetes/preinstall', 'container-engine/containerd', 'download'], 'runtime'],
  [['etcd', 'download'], 'etcd'],
  [['kubernetes/master', 'etcd', 'kubernetes-apps/cluster_roles'], 'control-plane'],
  [['kubernetes_sigs.kubespray.kubernetes/node'], 'kubelet'],
  [['kubernetes/kubeadm', 'kubernetes-apps/network_plugin/calico'], 'network'],
  [['kubernetes-apps/ansible', 'kubernetes/preinstall'], 'resolv-conf'],
  [['nginx'], null],
])('with unnamed plays, the roles %j reach %s', async (roles, stage) => {
  const log = roles.map((role) => `PLAY [all] ***\n${task(`${role} : Do`, 'ok: [a]')}`).join('');
  expect((await analyzed(log)).run.stage).toBe(stage);
});

describe('--baseline', () => {
  const changing = (...names: string[]) =>
    names.map((name) => task(`etcd : ${name}`, 'changed: [a]', 'changed: [b]')).join('');
  const end = recap(row('a'), row('b'));

  test('lists only the new changes', async () => {
    const { status, findings } = await analyzed(
      changing('Usual', 'New') + end,
      changing('Usual', 'Gone') + end,
    );
    expect(status).toBe('warning');
    expect(findings).toMatchObject([
      { id: 'kubespray-new-changes', evidence: ['"etcd : New" on 2 hosts (in:5)'] },
    ]);
  });

  test('says so when none is new', async () => {
    const { status, headline } = await analyzed(changing('Usual') + end, changing('Usual') + end);
    expect({ status, headline }).toEqual({
      status: 'ok',
      headline: expect.stringContaining('none of them new'),
    });
  });

  test('a baseline that stopped early proves nothing', async () => {
    const { status, found } = await analyzed(changing('Usual', 'Later') + end, changing('Usual'));
    expect({ status, found }).toEqual({
      status: 'unknown',
      found: ['kubespray-new-changes in info suspected'],
    });
  });
});
