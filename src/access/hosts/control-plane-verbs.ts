import { publicCertificates } from './node-verbs.ts';
import { argument, type Verb } from './verb.ts';

/** The files that a running control plane uses, by distribution. A backup or another host's copy is none of them. */
const certificateFiles = {
  '/etc/kubernetes/pki': {
    'apiserver.crt': 'API server',
    'apiserver-etcd-client.crt': 'apiserver-etcd-client',
    'apiserver-kubelet-client.crt': 'apiserver-kubelet-client',
    'front-proxy-client.crt': 'front-proxy-client',
    'ca.crt': 'Kubernetes CA',
    'front-proxy-ca.crt': 'front-proxy CA',
    'etcd/server.crt': 'etcd server',
    'etcd/peer.crt': 'etcd peer',
    'etcd/ca.crt': 'etcd CA',
  },
  '/etc/ssl/etcd/ssl': {
    'member-$host.pem': 'etcd peer',
    'node-$host.pem': 'apiserver-etcd-client',
    'ca.pem': 'etcd CA',
  },
  $rancher: {
    'serving-kube-apiserver.crt': 'API server',
    'etcd/client.crt': 'apiserver-etcd-client',
    'client-kube-apiserver.crt': 'apiserver-kubelet-client',
    'client-auth-proxy.crt': 'front-proxy-client',
    'client-controller.crt': 'controller manager',
    'client-scheduler.crt': 'scheduler',
    'server-ca.crt': 'Kubernetes CA',
    'client-ca.crt': 'client CA',
    'request-header-ca.crt': 'front-proxy CA',
    'etcd/server-client.crt': 'etcd server',
    'etcd/peer-server-client.crt': 'etcd peer',
    'etcd/server-ca.crt': 'etcd CA',
    'etcd/peer-ca.crt': 'etcd peer CA',
  },
};

const shown = Object.entries(certificateFiles).flatMap(([folder, files]) =>
  Object.entries(files).map(([file, name]) => `show '${name}' "${folder}/${file}"`),
);

const certificates = String.raw`${publicCertificates}
show() {
  [ -f "$2" ] || return 0
  [ -r "$2" ] || { echo "unreadable $2"; return; }
  echo "file $2 $1"
  case $2 in
  *.conf) sed -nE '/^ *client-certificate-data:/ { s/.*: *//p; q; }' "$2" | base64 -d | public certificate ;;
  *) public certificate <"$2" ;;
  esac
}
read -r host </proc/sys/kernel/hostname
rancher=/var/lib/rancher/rke2/server
[ -d $rancher ] || rancher=/var/lib/rancher/k3s/server
for folder in /etc/kubernetes/pki /etc/ssl/etcd/ssl $rancher; do
  [ ! -d $folder ] || [ -x $folder ] || echo "unreadable $folder"
done
rancher=$rancher/tls
${shown.join('\n')}
show 'controller manager' /etc/kubernetes/controller-manager.conf
show scheduler /etc/kubernetes/scheduler.conf
exit 0`;

/**
 * How a Go program's last words begin, after any prefix of the runtime or the journal. These and `logEntry` are valid
 * both in JavaScript and for `grep -E`.
 */
export const lastWords = [
  '"level":"(fatal|panic)"',
  'level=(fatal|panic)',
  '"(command failed|failed to verify flags|failed to start etcd)"',
  '(^| )F[0-9]{4} [0-9:.]{15} ',
  '[0-9] C [|] ',
  '(^|std(err|out) F )(panic|Error|fatal error|flag provided but not defined): ',
].join('|');

/** Any line of a program at work. A stack trace or a usage text is none. */
export const logEntry = '"level":"|level=|(^| )[IWE][0-9]{4} [0-9:.]{15} |[0-9] [IWEN] [|] ';

// Where the component is a static pod: its manifests, and the kubelet's latest complaints about it.
// A static pod's UID has no dashes, which tells it from a pod whose name only begins alike.
const staticPod = String.raw`
folder=/etc/kubernetes/manifests
units=$(systemctl list-unit-files --no-legend "$1*.service" 2>/dev/null | grep -vE ' (disabled|masked|static) ')
if [ -r $folder ] && [ -r /var/log/pods ] && [ ! -d /var/lib/rancher ] && [ ! -e "/var/log/$1.log" ] && [ -z "$units" ]; then
  echo static-pod
  since=$((now - 120))
  for file in "$folder"/*; do
    [ -f "$file" ] || continue
    [ "$file" = "$folder/$1.yaml" ] || grep -qsE "^ *component: $1\$" "$file" || continue
    echo "manifest $file"
    changed=$(stat -Lc %Y "$file")
    [ "$changed" -lt "$since" ] || since=$changed
  done
  [ ! -e /etc/kubernetes/kubelet.conf ] || echo joined
  [ ! -d /var/lib/etcd/member ] || echo etcd-data
  for program in kubelet 'containerd|crio|dockerd'; do
    ! grep -sqxE "$program" /proc/[0-9]*/comm || echo "process $program"
  done
  journalctl -q -o cat -n 3000 -u kubelet --since "@$since" 2>/dev/null |
    grep -aE "process manifest file.*/$1\.|(Error syncing pod|MountVolume.SetUp failed).*[/\"]$1-.*UID[=:][ \\\"]*[0-9a-f]{32}" |
    grep -av 'Container{' | tail -n 10 | cut -c 1-2000 | sed 's/^/kubelet /'
fi`;

const ending = `
ending() {
  tail -n 3000 | grep -aE '${lastWords}|${logEntry}' | tail -n 20 | sed -E '/${lastWords}/!s/.*/-/' | cut -c 1-2000
}`;

const lastLog = String.raw`${ending}
if grep -sqxE "$(printf %.15s "$1")|k3s-server" /proc/[0-9]*/comm; then echo 'running yes'; elif [ -r /proc/1/comm ]; then echo 'running no'; fi
now=$(date +%s)${staticPod}
# shellcheck disable=SC2012 # The kubelet's names hold no space.
files=$(ls -td /var/log/pods/kube-system_"$1"-*/"$1"/*.log "/var/log/$1.log" 2>/dev/null | head -n 2)
for file in $files; do
  [ -r "$file" ] || { echo "unreadable $file"; continue; }
  echo "log $((now - $(stat -Lc %Y "$file"))) $file"
  ending <"$file" | sed 's/^/line /'
done
[ -z "$files" ] || exit 0
[ ! -d /var/log/pods ] || [ -r /var/log/pods ] || echo 'unreadable /var/log/pods'
for unit in "$1" k3s; do
  lines=$(journalctl -q -b -o cat -n 3000 -u "$unit" 2>/dev/null)
  [ -n "$lines" ] || continue
  echo "log 0 journalctl -u $unit"
  printf '%s\n' "$lines" | ending | sed 's/^/line /'
  break
done
exit 0`;

export const controlPlaneVerbs = {
  certificates: {
    does:
      "The control plane's public certificates, from a fixed list of files. It opens no key file, and of " +
      "the controller manager's and the scheduler's kubeconfig takes only the certificate",
    root: true,
    args: [],
    script: certificates,
  },
  'last-log': {
    does:
      'While a control plane component is down: whether it, the kubelet and the runtime run, the names of ' +
      "its manifests, whether the kubelet's kubeconfig and etcd's data exist, the kubelet's last 10 errors " +
      'about its pod, and the fatal errors among the last 20 entries of its two newest logs. No other line',
    root: true,
    args: ['(etcd|kube-apiserver|kube-controller-manager|kube-scheduler)'],
    script: lastLog,
  },

  'last-log-file': {
    does: 'While etcd is down, and its log is at a path from the config: the fatal errors among the last 20 entries. No other line',
    root: true,
    args: [argument.path],
    script: String.raw`${ending}
# shellcheck disable=SC2012,SC2086 # The pattern is meant to expand, and holds no space.
file=$(ls -td $1 | head -n 1)
[ -r "$file" ] || exit 1
echo "log 0 $file"
ending <"$file" | sed 's/^/line /'`,
  },
} satisfies Record<string, Verb>;
