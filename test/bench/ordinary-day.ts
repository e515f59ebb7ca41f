// Changing but harmless load on the kubeadm lab: does `serve`, with its default limits, warn of anything that no user felt?
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeadmLab } from '../lab/index.ts';
import { busyboxImage } from '../lab/kubeadm/images.ts';
import { configure, inRounds, serviceReport, typed } from '../live/kubeadm/service.ts';
import { diceOf } from './faults/dice.ts';

/** Each is repeated for a turn of one to three minutes, and leaves nothing behind. */
const jobs: Record<string, string> = {
  nothing: 'sleep 20',
  'a rollout': `kubectl create deployment web --image=${busyboxImage} --replicas=3
    kubectl rollout status deployment web; kubectl rollout restart deployment web; kubectl rollout status deployment web
    kubectl logs deployment/web; kubectl delete deployment web --cascade=foreground`,
  'a Job': `kubectl create job once --image=${busyboxImage} -- sh -c 'echo done'
    kubectl wait --for=condition=complete job/once --timeout=2m; kubectl delete job once; sleep 5`,
  'a namespace that comes and goes': `kubectl create namespace review
    for n in 1 2 3 4 5; do kubectl -n review create secret generic s$n --from-literal=a=b; done
    kubectl delete namespace review`,
  'a pod that fits nowhere': `kubectl run large --image=${busyboxImage} --overrides='{"spec":{"nodeSelector":{"size":"none"}}}'
    sleep 40; kubectl delete pod large`,
  'large ConfigMaps': `head -c 400000 /dev/urandom | base64 >/tmp/large
    for n in 1 2 3; do kubectl create configmap large$n --from-file=/tmp/large; sleep 2; done
    kubectl get configmaps -o json >/dev/null; kubectl delete configmap large1 large2 large3`,
  'a dashboard': 'kubectl get all,nodes,events -A -o json >/dev/null; sleep 3',
  'short watches': 'timeout 8 kubectl get pods -A --watch || true',
  typos: `kubectl get pod absent || true; kubectl --as=intern get secrets || true
    kubectl --token=old get pods || true; kubectl create configmap kube-root-ca.crt || true; sleep 4`,
};

const callsFile = '/root/lab/user-calls';

/** A read and a write each second through the balancer, each on a new connection. */
async function startUser({ ops }: KubeadmLab): Promise<void> {
  const url = `https://${ops.address}:6443/api/v1/namespaces/default/configmaps/user`;
  const script = `cd /root/lab
    for part in client-certificate client-key; do sed -n "s/.*$part-data: //p" ../.kube/config | base64 -d; done >user.pem
    call() { curl -sk -m 8 -o /dev/null -E user.pem -w "$EPOCHSECONDS %{http_code} %{time_total}\\n" "$@" ${url} >>${callsFile}; }
    for n in $(seq 20000); do
      call & sleep 0.5
      call -X PATCH -H 'content-type: application/merge-patch+json' -d '{"data":{"n":"'$n'"}}' & sleep 0.5
    done`;
  await ops.exec(['systemd-run', '--unit', 'user', 'bash', ops.writeFile('/root/lab/user.sh', script)]);
}

function callsOf({ ops }: KubeadmLab) {
  const lines = ops.readFile(callsFile).trim().split('\n');
  return lines.map((line) => {
    const [second, code, seconds] = line.split(' ').map(Number);
    return { at: second * 1000, isBad: code !== 200 || seconds > 1 };
  });
}

async function runJobs(lab: KubeadmLab, end: number, begin: (job: string) => void): Promise<void> {
  const dice = diceOf(1, 'ordinary day');
  while (Date.now() < end) {
    const job = dice.pick(Object.keys(jobs));
    const turnEnd = Math.min(end, Date.now() + dice.between(60, 180) * 1000);
    begin(job);
    while (Date.now() < turnEnd) await typed(lab, jobs[job]);
  }
}

/** A warning is borne out by three calls that failed or took over 1 s, in the two minutes before it. */
export async function ordinaryDay(lab: KubeadmLab, minutes: number): Promise<string> {
  await lab.kubectl(['create', 'configmap', 'user']);
  await configure(lab, { timeout: undefined, thresholds: undefined });
  await inRounds(lab, 4, ({ status, headline }) => assert.equal(status, 'ok', headline));
  await startUser(lab);

  const end = Date.now() + minutes * 60_000;
  const rounds = new Map<string, { status: string; headline: string; job: string }>();
  let job = '';
  const watch = async () => {
    while (Date.now() < end) {
      const { observedAt, status, headline } = await serviceReport(lab);
      if (status !== 'ok' && !rounds.has(observedAt)) console.error(`  ${observedAt}, ${job}: ${headline}`);
      rounds.set(observedAt, { status, headline, job });
      await sleep(7000);
    }
  };
  await Promise.all([runJobs(lab, end, (name) => (job = name)), watch()]);

  const calls = callsOf(lab);
  const bad = calls.filter(({ isBad }) => isBad);
  const isBorneOut = (time: number) => bad.filter(({ at }) => at <= time && at > time - 120_000).length >= 3;
  const warnings = [...rounds].filter(([, { status }]) => status !== 'ok');
  const unfounded = warnings.filter(([at]) => !isBorneOut(Date.parse(at)));
  const measured = `${warnings.length} of ${rounds.size} rounds were not ok, ${unfounded.length} with no harm; ${bad.length} of ${calls.length} calls were bad`;
  assert.equal(unfounded.length, 0, measured);
  return measured;
}
