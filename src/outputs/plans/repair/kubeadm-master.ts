import { isIP } from 'node:net';
import { bracketed } from '../../../core/urls.ts';
import { databaseHolder } from '../commands.ts';
import type { Step } from '../types.ts';
import { check, checkVoters, unlessGone, makeKeep, on, piped, step, stopNote, waitFor } from './shell.ts';
import type { Site, Target } from './site.ts';

// The steps that take one kubeadm master out, and bring it back as a new one.

export const kubectl = 'kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 20s';

const manifests = '/etc/kubernetes/manifests';

/** The kubelet stops a pod whose manifest is gone. Where no kubelet runs, the processes are told directly. */
export function stop(site: Site, target: Target): Step {
  const { keep, dataDir } = site;
  const holders = `${databaseHolder(dataDir)} 2>/dev/null | cut -d / -f 3`;
  const lines = [
    makeKeep(site),
    `mkdir -p ${keep}/manifests`,
    `halt() { for name; do [ ! -e ${manifests}/$name.yaml ] || mv ${manifests}/$name.yaml ${keep}/manifests/; done; }`,
    'halt kube-apiserver kube-controller-manager kube-scheduler',
    'systemctl is-active -q kubelet || pkill -x kube-apiserver || true',
    ...waitFor('! pgrep -x kube-apiserver >/dev/null', 120),
    'halt etcd',
    `systemctl is-active -q kubelet || ${holders} | xargs -r kill`,
    ...waitFor(`[ -z "$(${holders})" ]`, 240),
  ];
  const note = 'Stop its API server and controllers, then its etcd, and wait until they have ended.';
  return step('stop', target, stopNote(target, note), unlessGone(site, target, lines));
}

/** A master that joined without this flag would store Secrets in clear text, and could not read the encrypted ones. */
export const encryptionIsStored = [
  `if grep -q '^ *- --encryption-provider-config=' ${manifests}/kube-apiserver.yaml; then`,
  `  stored=$(${kubectl} -n kube-system get configmap kubeadm-config -o jsonpath='{.data.ClusterConfiguration}')`,
  `  grep -qE 'encryption-provider-config($|[^-])' <<<"$stored" || {`,
  "    echo 'A master would join without encryption at rest.' >&2",
  "    echo 'Add encryption-provider-config and its volume to apiServer in the ConfigMap kubeadm-config.' >&2",
  '    exit 1',
  '  }',
  'fi',
];

/** kubeadm finds etcd by its mirror pods, so those of the old master go at once. */
export function removeNode(site: Site, helper: Target, old: Target): Step {
  const saved = `${site.keep}/node-${old.node}.yaml`;
  const lines = [
    `[ -s ${saved} ] || ${kubectl} get node ${old.node} --ignore-not-found -o yaml >${saved}`,
    `${kubectl} delete node ${old.node} --ignore-not-found`,
    `${kubectl} -n kube-system delete pod -l tier=control-plane --field-selector spec.nodeName=${old.node} --force --wait=false`,
  ];
  return step(
    'remove-node',
    old,
    `Its labels and taints are kept in ${saved} on ${helper.name}.`,
    on(site, helper, lines),
  );
}

function clean(site: Site, old: Target): Step[] {
  const { keep, dataDir } = site;
  const lines = [
    makeKeep(site),
    `test ! -e ${keep}/joined`,
    'systemctl stop kubelet',
    `[ -e ${keep}/kubernetes ] || [ ! -e /etc/kubernetes ] || cp -a /etc/kubernetes ${keep}/`,
    'rm -f /etc/kubernetes/admin.conf',
    'kubeadm reset --force --skip-phases=remove-etcd-member',
    `[ ! -e ${dataDir}/member ] || mv --backup=numbered -T ${dataDir}/member ${keep}/old-member`,
  ];
  const note =
    'This needs the host, or a new one at the same address with kubeadm, the kubelet and a runtime. ' +
    `Its etcd data and /etc/kubernetes are kept in ${keep}.`;
  const cleaned = [
    `test ! -e ${dataDir}/member -a ! -e /etc/kubernetes/kubelet.conf`,
    'test -z "$(ss -Hltn \'sport = :2380\')"',
  ];
  return [
    step('clean', old, note, on(site, old, lines)),
    check('No etcd and no old data are left on it.', on(site, old, cleaned)),
  ];
}

/** A file that the API server's flags name, such as its encryption config, is not made by kubeadm. */
function handOver(site: Site, helper: Target, old: Target): Step[] {
  const fileFlags = '--[a-z-]*(config|config-file|policy-file|oidc-ca-file|token-auth-file)=/\\S+';
  const shared = [
    `named=$(grep -oE -e '${fileFlags}' ${manifests}/kube-apiserver.yaml | cut -d = -f 2)`,
    'for file in $named; do [ ! -e "$file" ] || echo "$file"; done |',
    '  tar -cPh -T - /etc/kubernetes/pki/{ca,front-proxy-ca,etcd/ca}.{crt,key} /etc/kubernetes/pki/sa.{key,pub}',
  ];
  const token = ['kubeadm token create --ttl 1h --print-join-command'];
  const arrived = [
    `grep -q '^kubeadm join' ${site.keep}/join`,
    'test -s /etc/kubernetes/pki/sa.key -a -s /etc/kubernetes/pki/etcd/ca.key',
  ];
  return [
    step(
      'copy',
      old,
      `Copy the CAs, the service account key and the API server's config files from ${helper.name}.`,
      piped(site, helper, shared, old, 'tar -xP'),
    ),
    step(
      'token',
      old,
      'It is valid for an hour, and is not shown.',
      piped(site, helper, token, old, `dd status=none of=${site.keep}/join`),
    ),
    check('The keys and the token have arrived.', on(site, old, arrived)),
  ];
}

function join(site: Site, { node, address, apiPort }: Target): string[] {
  const advertise = isIP(address) ? ` --apiserver-advertise-address ${address}` : '';
  return [
    'systemctl enable kubelet',
    `$(cat ${site.keep}/join) --control-plane --node-name ${node}${advertise} --apiserver-bind-port ${apiPort} </dev/null`,
    `mv ${site.keep}/join ${site.keep}/joined`,
    `for file in ${site.keep}/kubernetes/manifests/*.y*ml; do`,
    `  [ ! -f "$file" ] || [ -e "${manifests}/\${file##*/}" ] || cp "$file" ${manifests}/`,
    'done',
  ];
}

export function checkNode(site: Site, helper: Target, target: Target): Step {
  const ready = `${kubectl} wait --for condition=Ready node/${target.node} --timeout 10s`;
  return check(`The Node ${target.node} is Ready.`, on(site, helper, waitFor(ready, 300)));
}

/** `voters` is how many there are once it has joined. */
export function rejoin(site: Site, helper: Target, old: Target, voters: number): Step[] {
  const serves = `${kubectl} --server https://${bracketed(old.address)}:${old.apiPort} get --raw /readyz`;
  const note =
    'kubeadm adds the member, and starts the control plane. Other static pods that it had, such as kube-vip, are put back.';
  return [
    ...clean(site, old),
    ...handOver(site, helper, old),
    step('join', old, note, on(site, old, join(site, old))),
    checkVoters(site, helper, voters),
    check(`The API server on ${old.name} is ready.`, on(site, old, waitFor(serves, 240))),
    checkNode(site, helper, old),
  ];
}
