import { bytes, duration, list, plural } from '../../../core/format.ts';
import { withDetail } from '../../../core/voters.ts';
import { pinnedEndpoint, plannedOf } from '../facts.ts';
import { orSafe, risky, safe, unknown, unsafe } from './types.ts';
import type { Question, Reason } from './types.ts';

const dayMs = 86_400_000;
const maxWorkloads = 5;

/** kubeadm's endpoint is what kubelets and kube-proxy use. Where it is unknown, the kubeconfig's is all there is. */
function endpoint({ report, master }: Question): Reason[] {
  const pinned = pinnedEndpoint(report.planned.masters, master.address);
  if (pinned) {
    return [
      unsafe(
        `The cluster's endpoint, ${pinned}, is this master's own address. Kubelets and kubectl would have no API server.`,
      ),
    ];
  }
  const route = report.routes.find(({ kubeconfig }) => kubeconfig);
  if (!route || /^(?:127\.|localhost:|\[::1\])/.test(route.address)) return [];
  const direct = route.to === 'apiserver' && route.subject === master.name;
  if (!direct && !route.address.startsWith(`${master.address ?? ''}:`)) return [];
  const judge = report.planned.masters.some(({ boot }) => boot?.endpoint) ? risky : unsafe;
  return [
    judge(
      `The kubeconfig's server, ${route.address}, is this master's own address. Every client that uses it would have no API server.`,
    ),
  ];
}

export function clientsHaveAnotherWay(question: Question): Reason[] {
  const { report, master, others } = question;
  if (report.apiServers.length === 0)
    return [risky('The API servers were not checked: that needs a kubeconfig.')];
  if (master.apiServers.length === 0) return orSafe(endpoint(question), 'It runs no API server.');
  const serving = others.filter(({ apiServers }) =>
    apiServers.some(({ state }) => state !== 'down' && state !== 'not-ready'),
  );
  if (serving.length === 0) return [unsafe('No other API server serves.')];
  return orSafe(endpoint(question), `Other API servers run on ${list(serving.map(({ name }) => name))}.`);
}

function certificates({ report, master, now }: Question): Reason[] {
  const rancher = report.planned.masters.some(
    ({ boot }) => boot?.distribution === 'k3s' || boot?.distribution === 'rke2',
  );
  return report.certificates.flatMap(({ subject, name, expiresAt }) => {
    const leftMs = Date.parse(expiresAt) - now;
    // RKE2 and k3s renew all but their CAs when they start.
    if (subject !== master.name || leftMs > dayMs || (rancher && !name.endsWith(' CA'))) return [];
    return leftMs > 0
      ? risky(`Its ${name} certificate expires in ${duration(leftMs)}.`)
      : unsafe(`Its ${name} certificate has expired.`);
  });
}

function etcdDisk({ master }: Question): Reason[] {
  const disk = master.host?.disk;
  if (!disk || disk.freeBytes > 1e9) return [];
  // etcd sets aside two log segments of 64 MB when it starts.
  const judge = disk.freeBytes < 128e6 ? unsafe : risky;
  return [judge(`The disk under ${disk.path} has only ${bytes(disk.freeBytes)} free.`)];
}

export function willStartAgain(question: Question): Reason[] {
  const { report, master } = question;
  const { boot, bootFailure } = plannedOf(report, master) ?? {};
  const reasons = [
    ...(boot?.faults ?? []).map((fault) => unsafe(`It would not start again: ${fault}.`)),
    ...(boot?.risks ?? []).map((risk) => risky(`${risk}.`)),
    ...certificates(question),
    ...etcdDisk(question),
  ];
  if (!boot && bootFailure) reasons.push(unknown(withDetail('Its host could not be inspected', bootFailure)));
  else if (!boot?.root)
    reasons.push(
      risky('Its files and units were not checked: that needs root on its host, over SSH or locally.'),
    );
  return orSafe(
    reasons,
    'No fault was found in its manifests, their files, its certificates, units, swap, runtime config or disks.',
  );
}

function workloads({ report, master }: Question): Reason[] {
  const audit = report.nodes?.workloads;
  if (master.node === null) return [];
  if (!audit)
    return [safe('Workloads were not audited. Drain the Node first, so that none waits for its eviction.')];
  const here = audit.listed.filter(({ node }) => node === master.node);
  const reasons = here.slice(0, maxWorkloads).map(({ kind, namespace, name, downSeconds }) => {
    const clock =
      downSeconds === null
        ? 'until the master is back'
        : `for up to ${duration(downSeconds * 1000)}, until its eviction`;
    return risky(`The ${kind} ${namespace}/${name} runs only there. Without a drain it is down ${clock}.`);
  });
  if (here.length > maxWorkloads)
    reasons.push(risky(`The same holds for ${plural(here.length - maxWorkloads, 'more workload')}.`));
  if (audit.onOneNode > audit.listed.length) {
    reasons.push(
      risky(
        `Only ${audit.listed.length} of the ${audit.onOneNode} workloads that run on one node were looked at.`,
      ),
    );
  }
  return orSafe(reasons, 'No workload runs only there.');
}

export function whatIsHit(question: Question): Reason[] {
  const { report, master } = question;
  const leads = master.members.some(({ role }) => role === 'leader');
  const held = report.controllers.filter(
    ({ lease }) => lease?.holder && [master.name, master.node].includes(lease.holder),
  );
  const etcd =
    'It leads etcd. A clean shutdown hands that over, and a power cut pauses writes for an election.';
  const reasons = [
    ...(leads ? [safe(etcd)] : []),
    ...held.map(({ name }) =>
      safe(`It leads ${name}, which pauses until its lease lapses, by default for 15 s.`),
    ),
    ...workloads(question),
  ];
  return orSafe(reasons, 'It was not seen to lead anything.');
}

export function backupExists({ report, now }: Question): Reason[] {
  const { backup } = report.planned;
  if (!backup) return [risky('No backup of etcd was seen. If there is none, take a snapshot first.')];
  if (backup.at === null) return [risky(`The only sign of a backup is ${backup.where}, at an unknown time.`)];
  const ageMs = now - Date.parse(backup.at);
  const judge = ageMs > 1.1 * dayMs ? risky : safe;
  return [judge(`The latest backup is ${duration(ageMs)} old: ${backup.where}.`)];
}
