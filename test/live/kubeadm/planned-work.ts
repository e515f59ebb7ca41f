// Planned work as an operator does it, on ops. The suite runs the short ones, and `npm run bench:faults -- planned` all.
import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import type { Plan } from '../../../src/outputs/plans/types.ts';
import { startPrometheus, waitFor, type KubeadmLab } from '../../lab/index.ts';
import { paths } from '../../lab/kubeadm/layout.ts';
import { Hopeless } from '../../lab/wait.ts';
import { ruleFiles } from '../../support/alerts.ts';
import { patient } from './service.ts';

const slow = { timeoutMs: 900_000 };
const patiently = <T>(attempt: () => Promise<T>) =>
  waitFor(attempt, { timeoutMs: 180_000, intervalMs: 2000 });

function config(lab: KubeadmLab): string[] {
  const clusters = [{ ...lab.access, ...patient }];
  return ['--config', lab.ops.writeFile('/root/lab/planned.yaml', stringify({ clusters }))];
}

const planeprobe = (lab: KubeadmLab, ...args: string[]) => lab.planeprobe([...args, ...config(lab)], slow);

/** Meanwhile a ConfigMap is created twice a second through the balancer. Each that was acknowledged must be there at the end. */
export async function underWrites(lab: KubeadmLab, work: () => Promise<void>): Promise<string> {
  const label = `w${Date.now()}`;
  const script = `cd /root/lab
    for part in client-certificate client-key; do sed -n "s/.*$part-data: //p" ../.kube/config | base64 -d; done >admin.pem
    for n in $(seq 4000); do
      curl -fsk -m 5 -o /dev/null -E admin.pem -H 'content-type: application/json' \\
        -d '{"metadata":{"name":"${label}-'$n'","labels":{"run":"${label}"}}}' \\
        https://${lab.ops.address}:6443/api/v1/namespaces/default/configmaps && echo ${label}-$n >>${label}
      sleep 0.5
    done`;
  lab.ops.writeFile(`/root/lab/${label}`, '');
  await lab.ops.exec([
    'systemd-run',
    '--unit',
    label,
    'bash',
    lab.ops.writeFile(`/root/lab/${label}.sh`, script),
  ]);
  const acknowledged = () => lab.ops.readFile(`/root/lab/${label}`).split('\n').filter(Boolean);
  const flowing = (before = acknowledged().length) =>
    waitFor(() => acknowledged().length >= before + 3, { what: 'writes' });
  try {
    await flowing();
    await work();
    await flowing();
    const written = acknowledged();
    const stored = await lab.kubectl(['get', 'configmaps', '-l', `run=${label}`, '-o', 'name']);
    assert.deepEqual(
      written.filter((name) => !stored.includes(`/${name}\n`)),
      [],
    );
    return `${written.length} acknowledged writes, none lost`;
  } finally {
    await lab.ops.exec(['systemctl', 'stop', label], { check: false });
  }
}

/** Leaves a host with its packages and nothing else, as a reinstall would. Its member stays in the list. */
const wipe = (lab: KubeadmLab, name: string) =>
  lab.host(name).exec(
    `systemctl stop kubelet; rm -f /etc/kubernetes/admin.conf
    for task in $(ctr -n k8s.io tasks list -q); do ctr -n k8s.io tasks kill -s KILL "$task" || true; done
    kubeadm reset --force --skip-phases=remove-etcd-member; rm -rf /var/lib/etcd /etc/kubernetes`,
    slow,
  );

const readyPlan = (lab: KubeadmLab, ...args: string[]): Promise<Plan> =>
  patiently(async () => {
    const { stdout, stderr, code } = await planeprobe(lab, 'plan', ...args, '-o', 'json');
    assert.equal(code, 0, stderr + stdout);
    return JSON.parse(stdout) as Plan;
  });

async function pasteSteps(lab: KubeadmLab, { steps }: Plan): Promise<void> {
  for (const { command } of steps) await lab.ops.exec(['bash', '-c', command], slow);
}

const isOk = (lab: KubeadmLab) =>
  patiently(async () => {
    const report = await lab.check(patient);
    assert.deepEqual([report.status, report.quorum.voters], ['ok', 3], report.headline);
    return report;
  });

async function refused(lab: KubeadmLab, master: string, reason: RegExp): Promise<void> {
  await patiently(async () => {
    const { code, stdout, stderr } = await planeprobe(lab, 'preflight', master, '-o', 'json');
    // A slow machine may leave it unable to tell, which is asked again. It must never allow.
    if (code === 0 || code === 1) throw new Hopeless(stdout);
    assert.match(stdout + stderr, reason);
    return code === 2;
  });
}

async function allowed(lab: KubeadmLab, master: string): Promise<void> {
  const { code, stdout, stderr } = await planeprobe(lab, 'preflight', master, '--wait', '4m');
  assert.ok(code === 0 || code === 1, stderr + stdout);
}

export async function preflightRefuses(lab: KubeadmLab): Promise<string> {
  await allowed(lab, 'cp-2');
  const master = lab.host('cp-2');
  await master.exec('mv /etc/kubernetes/pki/sa.key /root/; systemctl disable kubelet');
  await lab.kubectl(['cordon', 'cp-2']);
  try {
    await refused(lab, 'cp-2', /sa\.key is missing[^]*kubelet\.service runs, but is disabled/);
    await refused(lab, 'cp-3', /cp-2 has been cordoned/);
  } finally {
    await master.exec('mv /root/sa.key /etc/kubernetes/pki/; systemctl enable kubelet');
    await lab.kubectl(['uncordon', 'cp-2']);
  }
  return 'both refused';
}

/** By the approved script. */
export const wipedMasterIsReplaced = (lab: KubeadmLab) =>
  underWrites(lab, async () => {
    await wipe(lab, 'cp-3');
    const { id } = await readyPlan(lab, 'replace', 'cp-3');
    assert.equal((await planeprobe(lab, 'plan', 'replace', 'cp-2')).code, 2);
    const script = await patiently(
      async () => (await planeprobe(lab, 'plan', 'approve', id, '--replace', 'cp-3')).stdout,
    );
    await lab.ops.exec(['bash', lab.ops.writeFile('/root/lab/replace.sh', script), '--yes'], slow);
    await isOk(lab);
  });

/** By the printed commands, pasted one at a time. */
export const lostQuorumIsRestored = (lab: KubeadmLab) =>
  underWrites(lab, async () => {
    assert.equal((await planeprobe(lab, 'plan', 'restore')).code, 2);
    await wipe(lab, 'cp-1');
    await wipe(lab, 'cp-3');
    const plan = await readyPlan(lab, 'restore');
    assert.match(plan.why, /comes from cp-2/);
    await pasteSteps(lab, plan);
    const { members } = await isOk(lab);
    assert.ok(members.every(({ revision }) => revision! > 1e9));
  });

/** Quorum holds, and the operator wants the data of a snapshot back. */
export async function snapshotIsRolledBack(lab: KubeadmLab): Promise<string> {
  const pki = '/etc/kubernetes/pki/etcd';
  const etcdctl = `etcdctl --cacert ${pki}/ca.crt --cert ${pki}/server.crt --key ${pki}/server.key`;
  const save = `${etcdctl} snapshot save /var/lib/etcd/backup.db`.split(' ');
  await lab.kubectl(['create', 'configmap', 'before-snapshot']);
  await lab.kubectl(['exec', '-n', 'kube-system', 'etcd-cp-1', '--', ...save]);
  await lab.host('cp-1').exec('mv /var/lib/etcd/backup.db /root/');
  await lab.kubectl(['create', 'configmap', 'after-snapshot']);

  const restore = ['restore', '--from', 'cp-1', '--snapshot', '/root/backup.db'];
  assert.equal((await planeprobe(lab, 'plan', ...restore)).code, 2);
  const plan = await readyPlan(lab, ...restore, '--roll-back');
  await pasteSteps(lab, plan);
  await isOk(lab);
  const stored = await lab.kubectl(['get', 'configmaps', '-o', 'name']);
  assert.match(stored, /before-snapshot/);
  assert.doesNotMatch(stored, /after-snapshot/);
  return 'the data is that of the snapshot';
}

export async function rollingRebootPagesNobody(lab: KubeadmLab): Promise<string> {
  const serve = [
    'serve',
    ...config(lab),
    '--listen',
    `${lab.ops.address}:9848`,
    '--allow-anonymous',
    '--data-dir',
    '/root/lab/rolling',
  ];
  await lab.ops.exec(['systemd-run', '--unit', 'rolling', paths.planeprobe, ...serve]);
  const prometheus = await startPrometheus({ targets: [await lab.expose(9848)], ruleFiles });
  const ever = async (series: string) =>
    (await prometheus.query(`max_over_time(${series}[1h]) == 1`)).map(({ labels }) => labels);
  // Prometheus scrapes every second, so this is longer than a member may be down without a cordon.
  const longDown = 'count_over_time(planeprobe_finding{id="etcd-member-down"}[1h]) > 105';
  try {
    await patiently(async () => (await ever('planeprobe_preflight')).length > 0);
    const written = await underWrites(lab, async () => {
      for (const master of lab.masters) {
        await allowed(lab, master.name);
        await lab.kubectl(
          ['drain', master.name, '--ignore-daemonsets', '--delete-emptydir-data', '--force'],
          slow,
        );
        await master.powerOff();
        await refused(lab, lab.masters.find((other) => other !== master)!.name, /is down|could not be asked/);
        await patiently(async () => (await prometheus.query(longDown)).length > 0);
        await master.powerOn();
        await patiently(() => lab.kubectl(['wait', '--for=condition=Ready', `node/${master.name}`]));
        await patiently(() => lab.kubectl(['uncordon', master.name]));
      }
      await allowed(lab, 'cp-1');
    });
    assert.deepEqual(await ever('ALERTS{severity="critical", alertstate="firing"}'), []);
    assert.notDeepEqual(await ever('ALERTS{alertname="MasterRebootUnsafe", alertstate="firing"}'), []);
    return `no page; ${written}`;
  } finally {
    await prometheus.stop();
    await lab.ops.exec('systemctl stop rolling');
  }
}
