import { bracketed } from '../../../core/urls.ts';
import type { Step } from '../types.ts';
import { check, unlessGone, makeKeep, on, piped, step, stopNote, waitFor } from './shell.ts';
import type { Procedure, Replacement, Restoration, Site, Target } from './site.ts';

// RKE2 and k3s manage etcd's members themselves, by the same code.

const layouts = {
  rke2: {
    unit: 'rke2-server',
    joinPort: 9345,
    kubectl: '/var/lib/rancher/rke2/bin/kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml',
    // Its etcd and API server are pods, which outlive the unit.
    stop: ['systemctl stop rke2-server', 'rke2-killall.sh'],
  },
  k3s: { unit: 'k3s', joinPort: 6443, kubectl: 'k3s kubectl', stop: ['systemctl stop k3s'] },
};

export function rancher(name: keyof typeof layouts): Procedure {
  const { unit, joinPort, kubectl, stop } = layouts[name];
  const server = `/var/lib/rancher/${name}/server`;
  const path = 'PATH=$PATH:/usr/local/bin:/opt/rke2/bin';
  const run = (site: Site, target: Target, lines: string[]): string => on(site, target, [path, ...lines]);

  const stopStep = (site: Site, target: Target): Step =>
    step(
      'stop',
      target,
      stopNote(target, `Stop ${unit}.`),
      unlessGone(site, target, [path, `systemctl cat ${unit} >/dev/null || exit 0`, ...stop]),
    );

  const checkReady = (site: Site, helper: Target, { node }: Target): Step => {
    const ready = `${kubectl} get --raw /readyz/etcd && ${kubectl} wait --for condition=Ready node/${node} --timeout 10s`;
    return check(`etcd serves, and the Node ${node} is Ready.`, run(site, helper, waitFor(ready, 600)));
  };

  const rejoin = (site: Site, helper: Target, old: Target): Step[] => {
    const folder = `/etc/rancher/${name}/config.yaml.d`;
    const url = `https://${bracketed(helper.address)}:${joinPort}`;
    const config = [`printf 'cluster-init: false\\nserver: ${url}\\ntoken: %s\\n' "$(cat ${server}/token)"`];
    const clean = [
      makeKeep(site),
      `[ ! -e ${server}/db ] || mv -T ${server}/db ${site.keep}/old-db`,
      `install -d -m 700 ${folder}`,
    ];
    return [
      step(
        'clean',
        old,
        `On a new host, first install the same version of ${name} with the same config, and do not start it. Its old data is kept in ${site.keep}.`,
        on(site, old, clean),
      ),
      step(
        'token',
        old,
        `Point it at ${helper.name}, so that it joins and starts no cluster of its own. ` +
          'Take --cluster-init and --server out of its unit, since flags come first.',
        piped(site, helper, config, old, `dd status=none of=${folder}/99-rejoin.yaml`),
      ),
      check(
        'It has a token, and no old data.',
        on(site, old, [`grep -q '^token: .' ${folder}/99-rejoin.yaml`, `test ! -e ${server}/db`]),
      ),
      step('join', old, 'It adds its own member.', on(site, old, [`systemctl enable --now ${unit}`])),
      checkReady(site, helper, old),
    ];
  };

  const replace = (site: Site, { old, helper }: Replacement): Step[] => [
    checkReady(site, helper, helper),
    step(
      'snapshot',
      helper,
      `It goes to ${server}/db/snapshots.`,
      run(site, helper, [`${name} etcd-snapshot save --name before-replace`]),
    ),
    stopStep(site, old),
    step(
      'remove-node',
      old,
      `${name} removes the etcd member with its Node.`,
      run(site, helper, [`${kubectl} delete node ${old.node} --ignore-not-found --timeout 5m`]),
    ),
    checkReady(site, helper, helper),
    ...rejoin(site, helper, old),
  ];

  const restore = (site: Site, { source, others, snapshot }: Restoration): Step[] => {
    const from = snapshot === null ? '' : ` --cluster-reset-restore-path=${snapshot}`;
    const reset = [
      makeKeep(site),
      `cp -aT ${server}/db/etcd ${site.keep}/old-etcd`,
      `${name} server --cluster-reset${from} --server= </dev/null`,
    ];
    return [
      ...[...others, source].map((target) => stopStep(site, target)),
      step(
        'restore',
        source,
        `Make a cluster of one member. Add the flags that its unit has. The old data is kept in ${site.keep}/old-etcd.`,
        run(site, source, reset),
      ),
      step(
        'start',
        source,
        'Start it again, without the reset flags.',
        on(site, source, [`systemctl start ${unit}`]),
      ),
      checkReady(site, source, source),
      ...others.flatMap((other) => rejoin(site, source, other)),
    ];
  };

  const notRun = `These steps follow the documented procedure of ${name}. They have not been run on it: read each one first.`;
  const noBump = `${name} does not bump the revision. Afterwards restart every agent, and the controllers and operators that run as pods.`;
  return { replace, restore, warnings: { replace: [notRun], restore: [notRun, noBump] } };
}
