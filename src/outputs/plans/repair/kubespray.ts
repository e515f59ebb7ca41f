import { list } from '../../../core/format.ts';
import type { Step } from '../types.ts';
import { check, checkVoters, disarmStep, unlessGone, makeKeep, on, snapshotStep, step } from './shell.ts';
import type { Procedure, Replacement, Restoration, Site, Target } from './site.ts';

const inventory = '-i "${INVENTORY:?name your inventory in INVENTORY}"';
const playbook = (rest: string): string => `ansible-playbook ${inventory} --become ${rest}`;
const limit = '--limit etcd,kube_control_plane -e etcd_retries=10';
const firstOf = (group: string): string => `ansible ${inventory} '${group}[0]' --list-hosts`;

function keepData(site: Site, target: Target): Step {
  const copy = `[ ! -e ${site.dataDir}/member ] || cp -aT ${site.dataDir}/member ${site.keep}/old-member`;
  return step(
    'prepare',
    target,
    `kubespray deletes etcd's data, so keep a copy in ${site.keep}.`,
    unlessGone(site, target, [makeKeep(site), copy]),
  );
}

function checkFirst({ node }: Target, also = ''): Step {
  const tests = ['etcd', 'kube_control_plane'].map((group) => `${firstOf(group)} | grep -w ${node}`);
  return check(
    `First edit the inventory: put ${node} first in the groups etcd and kube_control_plane${also}.`,
    tests.join(' &&\n  '),
  );
}

function replace(site: Site, work: Replacement): Step[] {
  const { old, helper, members, corrupt } = work;
  const stopEtcd = step('stop', old, 'Stop its etcd.', unlessGone(site, old, ['systemctl stop etcd']));
  const offline = old.member?.state === 'up' ? '' : ' -e reset_nodes=false -e allow_ungraceful_removal=true';
  const fresh = offline && ' It must be a fresh host by now, or one that reset.yml has cleaned.';
  return [
    checkFirst(helper),
    snapshotStep(site, helper),
    ...(corrupt ? [stopEtcd, ...disarmStep(site, work)] : []),
    keepData(site, old),
    step(
      'remove',
      old,
      'This removes its Node too.',
      playbook(`remove-node.yml -e node=${old.node}${offline}`),
    ),
    checkVoters(site, helper, members - 1),
    step(
      'join',
      old,
      `It stays in the inventory.${fresh}`,
      playbook(`cluster.yml ${limit} -e ignore_assert_errors=yes`),
    ),
    checkVoters(site, helper, members),
  ];
}

function restore(site: Site, { source, others, snapshot }: Restoration): Step[] {
  const broken = list(
    others.map(({ node, member }) => `${node} (etcd_member_name=${member?.name ?? 'its member'})`),
  );
  const groups = `, and copy ${broken} into broken_etcd and broken_kube_control_plane`;
  const from = snapshot === null ? '' : ` -e etcd_snapshot=${snapshot}`;
  const restart = ['pkill -x kube-apiserver || true', 'systemctl restart kubelet'];
  return [
    checkFirst(source, others.length > 0 ? groups : ''),
    ...[source, ...others].map((target) => keepData(site, target)),
    step(
      'restore',
      source,
      'The broken masters must be fresh hosts by now. A snapshot is read from the machine that runs Ansible.',
      playbook(`recover-control-plane.yml ${limit}${from}`),
    ),
    step(
      'start',
      source,
      'Restart its API server, whose cache is of the old data.',
      on(site, source, restart),
    ),
    checkVoters(site, source, others.length + 1),
  ];
}

const notRun =
  "These steps follow kubespray's documented procedure. They have not been run on it: read each one first. " +
  'Run them in the checkout that built the cluster.';
const noBump =
  'kubespray does not bump the revision. Afterwards restart every kubelet, and the controllers and operators that run as pods.';

export const kubespray: Procedure = {
  replace,
  restore,
  warnings: { replace: [notRun], restore: [notRun, noBump] },
  noRollBack:
    'kubespray restores only if it finds quorum lost. To roll back, first stop etcd on every master but one.',
};
