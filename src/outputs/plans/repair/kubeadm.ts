import { bracketed } from '../../../core/urls.ts';
import { databaseHolder, verifySnapshot } from '../commands.ts';
import { decimal } from '../id.ts';
import type { Step } from '../types.ts';
import { checkNode, encryptionIsStored, kubectl, rejoin, removeNode, stop } from './kubeadm-master.ts';
import {
  check,
  checkVoters,
  defineCtl,
  disarmStep,
  makeKeep,
  on,
  snapshotStep,
  step,
  waitFor,
} from './shell.ts';
import type { Procedure, Replacement, Restoration, Site, Target } from './site.ts';

const manifest = '/etc/kubernetes/manifests/etcd.yaml';

/**
 * etcd's guide suggests a billion: more than a week of 1,500 writes a second. A snapshot may be older than an earlier
 * restore, so each billion that the revision has already is added too.
 */
function revisionBump({ revision }: Restoration): number {
  return (Math.round(revision / 1e9) + 1) * 1e9;
}

/** The lines that fail unless the other members are sound, and what they show. */
function othersSound({ old, corrupt }: Replacement): [lines: string[], shown: string] {
  const id = old.member?.id;
  if (!corrupt) {
    const lines = [
      `others=$(ctl member list | awk -F ', ' '$1 !~ /^0*${id ?? ''}$/ { print $5 }')`,
      `ctl endpoint health --cluster 2>&1 | grep ' is healthy' | grep -cF "$others" | grep -x "$(wc -l <<<"$others")"`,
    ];
    return [lines, `all but ${old.name} are healthy`];
  }
  // etcd's alarm may name no member, or the wrong one. A gap in revisions is surer.
  if (old.member?.revisionGap) return [['ctl endpoint status --cluster -w table'], 'each answers'];
  const lines = [
    'alarms=$(ctl alarm list)',
    `if grep memberID <<<"$alarms" | grep -vw 'memberID:${decimal(id ?? '0')}'; then`,
    "  echo 'The alarm names another member. See: planeprobe playbook etcd-alarm'",
    '  exit 1',
    'fi',
  ];
  return [lines, `no alarm names another member than ${old.name}`];
}

function checkOthers(site: Site, work: Replacement): Step {
  const { old, helper } = work;
  const [sound, shown] = othersSound(work);
  const lines = [
    defineCtl(site, helper),
    `test -f ${manifest} -a -f /etc/kubernetes/pki/ca.key`,
    ...(old.member ? [`ctl member list | grep '^0*${old.member.id},'`] : []),
    ...sound,
  ];
  return check(
    `${helper.name} holds the CA, the members are as planned, and ${shown}.`,
    on(site, helper, lines),
  );
}

function checkEncryption(site: Site, helper: Target): Step {
  return check(
    'If Secrets are encrypted at rest, a master that joins will encrypt them too.',
    on(site, helper, encryptionIsStored),
  );
}

function replace(site: Site, work: Replacement): Step[] {
  const { old, helper, members } = work;
  const drain = `${kubectl} drain ${old.node} --ignore-daemonsets --delete-emptydir-data --timeout=5m`;
  // An eviction is a write.
  const serves = old.member?.state === 'up' && !work.corrupt;
  const remove = (id: string): Step =>
    step(
      'remove',
      old,
      'Remove it before the new one joins: adding first would raise the majority while a member is missing.',
      on(site, helper, [defineCtl(site, helper), `ctl member remove ${id}`]),
    );
  return [
    checkOthers(site, work),
    checkEncryption(site, helper),
    snapshotStep(site, helper),
    ...(serves ? [step('drain', old, 'Move its workloads away.', on(site, helper, [drain]))] : []),
    stop(site, old),
    ...(old.member ? [remove(old.member.id)] : []),
    ...disarmStep(site, work),
    checkVoters(site, helper, members - 1),
    removeNode(site, helper, old),
    ...rejoin(site, helper, old, members),
  ];
}

function checkSnapshot(file: string): string[] {
  return [
    `[ -s ${file} ] || { echo '${file} is not on this master.'; exit 1; }`,
    `${verifySnapshot(file)} || { echo 'It is damaged, compressed, or was not made by etcdctl snapshot save.'; exit 1; }`,
    `./restorer snapshot status ${file} -w table`,
  ];
}

/** etcd's image holds static programs. Before 3.6 its etcdctl can restore too, and not every image has etcdutl. */
function prepare(site: Site, { source, snapshot }: Restoration): Step {
  const { keep, dataDir } = site;
  const lines = [
    makeKeep(site),
    `cd ${keep}`,
    `open=$(${databaseHolder(dataDir)} 2>/dev/null) || true`,
    'root=$open/../root',
    `[ -n "$open" ] || { root=${keep}/image; ctr -n k8s.io images mount "$(awk '$1 == "image:" { print $2 }' ${manifest})" $root; }`,
    'cp $root/usr/local/bin/etcdutl restorer 2>/dev/null || cp $root/usr/local/bin/etcdctl restorer',
    `[ -n "$open" ] || ctr -n k8s.io images unmount --rm $root`,
    './restorer snapshot restore --help | grep -e --bump-revision',
    ...(snapshot === null ? [] : checkSnapshot(snapshot)),
    `[ "$(df -k --output=avail . | tail -n 1)" -gt "$((3 * $(du -k ${snapshot ?? `${dataDir}/member/snap/db`} | cut -f 1) + 400000))" ]`,
  ];
  const what = snapshot === null ? '' : ', the snapshot is whole';
  return step(
    'prepare',
    source,
    `Take the restoring tool from etcd's image. It fails unless the tool can bump the revision${what}, and the disk has room.`,
    on(site, source, lines),
  );
}

/** The old data is moved only once the new is whole: the restore may fail, and the snapshot may lie among it. */
function restoreData(site: Site, work: Restoration): Step {
  const { keep, dataDir } = site;
  const { source, snapshot } = work;
  const flag = (name: string): string => `$(sed -n 's/^ *- --${name}=//p' ${keep}/manifests/etcd.yaml)`;
  const lines = [
    `cd ${keep}`,
    `test ! -e restored-ok`,
    `name=${flag('name')} peer=${flag('initial-advertise-peer-urls')}`,
    'if [ ! -e old-member ]; then',
    '  rm -rf new',
    `  ./restorer snapshot restore ${snapshot ?? `${dataDir}/member/snap/db --skip-hash-check`} --data-dir new \\`,
    `    --name "$name" --initial-cluster "$name=$peer" --initial-advertise-peer-urls "$peer" \\`,
    `    --initial-cluster-token "restored-$(date +%s)" --bump-revision ${revisionBump(work)} --mark-compacted`,
    `  [ ! -e ${dataDir}/member ] || mv -T ${dataDir}/member old-member`,
    'fi',
    `mkdir -p ${dataDir}`,
    `mv -T new/member ${dataDir}/member`,
    'touch restored-ok',
  ];
  const note = [
    `Make a new cluster of one member from ${snapshot ?? 'its own data'}.`,
    `The old data stays in ${keep}/old-member.`,
    'The revision is bumped, so that every cache and watch starts again.',
  ];
  return step('restore', source, note.join(' '), on(site, source, lines));
}

function start(site: Site, work: Restoration): Step[] {
  const { source } = work;
  const run = (lines: string[]): string => on(site, source, lines);
  const back = (files: string): string => `cp ${site.keep}/manifests/${files} /etc/kubernetes/manifests/`;
  const ctl = defineCtl(site, source);
  const startEtcd = [
    back('etcd.yaml'),
    'systemctl restart kubelet',
    ctl,
    ...waitFor('ctl alarm disarm', 180),
  ];
  const bumped = `[ "$(ctl endpoint status -w fields | awk '/"Revision"/ { print $3 }')" -gt ${revisionBump(work)} ] 2>/dev/null`;
  const server = `https://${bracketed(source.address)}:${source.apiPort}`;
  const ready = `${kubectl} --server ${server} get --raw /readyz && ${kubectl} get --raw /readyz`;
  return [
    step(
      'start',
      source,
      'Start etcd alone, and clear any alarm that the data brought with it.',
      run(startEtcd),
    ),
    check(
      'etcd serves the restored data, at the bumped revision.',
      run([ctl, ...waitFor(`ctl endpoint health && ${bumped}`, 180)]),
    ),
    step(
      'start',
      source,
      'Start the API server, the controller manager and the scheduler.',
      run([back('*.yaml')]),
    ),
    check("The API server is ready, also through the cluster's endpoint.", run(waitFor(ready, 240))),
    checkNode(site, source, source),
  ];
}

function restore(site: Site, work: Restoration): Step[] {
  const { source, others, rollBack } = work;
  const stillLost = [
    defineCtl(site, source),
    "if ctl get planeprobe-check; then echo 'Quorum is back.'; exit 1; fi",
  ];
  return [
    ...(rollBack
      ? []
      : [check('Quorum is still lost, so this read times out.', on(site, source, stillLost))]),
    prepare(site, work),
    ...others.map((other) => stop(site, other)),
    stop(site, source),
    restoreData(site, work),
    ...start(site, work),
    ...(others.length > 0 ? [checkEncryption(site, source)] : []),
    ...others.map((other) => removeNode(site, source, other)),
    ...others.flatMap((other, index) => rejoin(site, source, other, index + 2)),
  ];
}

const joinLosesEdits =
  "A master that joins gets the manifests that kubeadm's stored config gives. " +
  "Edits by hand, --patches, kubelet flags and the Node's labels must be applied again; the old ones are kept.";

export const kubeadm: Procedure = {
  replace,
  restore,
  warnings: { replace: [joinLosesEdits], restore: [joinLosesEdits] },
};
