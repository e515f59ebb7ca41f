import { list } from '../../../core/format.ts';
import { plannedOf } from '../facts.ts';
import { orSafe, risky, unknown, unsafe } from './types.ts';
import type { Question, Reason } from './types.ts';

/** Of Kubernetes 1.x, in any spelling: 1.34, v1.34.3 or v1.34.3+rke2r1. */
export function minorOf(version: string): number | undefined {
  const minor = /^v?1\.(?<minor>\d{1,3})(?:\.(?:\d+|x))?(?:[-+][\w.+-]*)?$/i.exec(version.trim())?.groups
    ?.minor;
  return minor === undefined ? undefined : Number(minor);
}

type Versions = NonNullable<Question['report']['planned']['versions']>;

function apiServerSkew({ report }: Question, { apiServers }: Versions, target: number): Reason[] {
  return report.apiServers.flatMap(({ id, subject }) => {
    const version = apiServers.find((server) => server.id === id)?.version ?? '';
    const minor = minorOf(version);
    if (minor === undefined) return unknown(`The version of the API server on ${subject} could not be read.`);
    if (minor > target) return unsafe(`${subject} runs ${version}, so 1.${target} would be a downgrade.`);
    return target - minor > 1
      ? unsafe(
          `${subject} runs ${version}. No minor version may be skipped: take every master to 1.${minor + 1} first.`,
        )
      : [];
  });
}

function kubeletSkew({ kubelets }: Versions, target: number): Reason[] {
  if (!kubelets) return [unknown("The kubelets' versions could not be read.")];
  const allowed = target >= 28 ? 3 : 2;
  return kubelets
    .filter(({ version }) => target - (minorOf(version) ?? target) > allowed)
    .map(({ node, version }) =>
      unsafe(
        `The kubelet on ${node} is ${version}, and may be at most ${allowed} minor versions behind. Upgrade such nodes first.`,
      ),
    );
}

/** kubeadm 1.34 brings etcd 3.6, which trips over what older 3.5 releases left in the member list. */
function etcdTrap({ report }: Question, target: number): Reason[] {
  const old = report.members.filter(
    ({ version }) => Number(/(?<=^3\.5\.)\d+/.exec(version ?? '')?.[0] ?? Infinity) < 26,
  );
  if (target < 34 || old.length === 0) return [];
  const members = list(old.map(({ name, version }) => `${name} (${version ?? ''})`));
  const advice = `Unless you pin etcd's version, first take ${members} to 3.5.26 or later`;
  const danger = 'from older releases, a removed member can come back or a voter turn into a learner';
  return [risky(`kubeadm 1.34 and later bring etcd 3.6. ${advice}: ${danger}.`)];
}

function cgroupTrap({ report, master }: Question, target: number): Reason[] {
  const boot = plannedOf(report, master)?.boot;
  if (target < 35 || boot?.cgroupV1 === false) return [];
  if (!boot)
    return [risky('The kubelet of 1.35 and later refuses cgroup v1, and this host was not checked for it.')];
  const refusal = 'the kubelet of 1.35 and later does not start unless failCgroupV1 is false';
  return [unsafe(`${master.name} has cgroup v1, on which ${refusal}.`)];
}

function removedApis({ deprecated }: Versions, target: number): Reason[] {
  const gone = new Set(
    deprecated.filter(({ removedIn }) => (minorOf(removedIn) ?? Infinity) <= target).map(({ api }) => api),
  );
  return gone.size > 0
    ? [risky(`Clients have asked for APIs that 1.${target} does not serve: ${list(gone)}.`)]
    : [];
}

export function upgradeIsSupported(question: Question, target: number): Reason[] {
  const { versions } = question.report.planned;
  if (!versions?.apiServers.length)
    return [
      unknown('The versions could not be read: that needs a kubeconfig and an API server that answers.'),
    ];
  const reasons = [
    ...apiServerSkew(question, versions, target),
    ...kubeletSkew(versions, target),
    ...etcdTrap(question, target),
    ...cgroupTrap(question, target),
    ...removedApis(versions, target),
  ];
  return orSafe(reasons, `1.${target} is within the version skew policy, and no known trap applies.`);
}
