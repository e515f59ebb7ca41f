import { publicCertificates } from './node-verbs.ts';
import type { Verb } from './verb.ts';

/** Flags that name a file which must be there at the start. */
const fileFlag = '--[a-z-]*(file|key|cert|certificate|config|authority)=/[A-Za-z0-9_./@+-]+';

const backupFolders = [
  '/var/lib/rancher/*/server/db/snapshots',
  '/var/backups',
  '/var/backup',
  '/var/lib/etcd-backup*',
  '/var/lib/etcd/backup*',
  '/backup*',
  '/opt/backup*',
  '/opt/etcd*',
  '/srv/backup*',
];

// A manifest may hold secrets, so only its outline leaves the host: keys, indentation and YAML's own punctuation.
const outline = String.raw`
outline() {
  head -c 65536 "$1" | tr -d '\r' | awk '{
    match($0, /^[ \t]*(- +)?([A-Za-z]+:( |$))?/)
    head = substr($0, 1, RLENGTH); rest = substr($0, RLENGTH + 1)
    gsub(/\\./, "x", rest); sub(/^[|>][0-9+-]*$/, "|", rest); gsub(/[^][{} \t:,#"\047|>-]+/, "x", rest)
    print "outline |" head rest
  }'
}`;

// A flag's path is the container's. It is looked up there too, since a mount may give it another name on the host.
const manifests = String.raw`
for file in /etc/kubernetes/manifests/*; do
  [ -f "$file" ] && [ -r "$file" ] || continue
  program=$(sed -nE 's/^ *- (etcd|kube-apiserver|kube-controller-manager|kube-scheduler)[[:space:]]*$/\1/p' "$file" | head -n 1)
  [ -n "$program" ] || continue
  echo "manifest $file"
  echo "program $program"
  outline "$file"
  pid=$(grep -slx "$(printf %.15s "$program")" /proc/[0-9]*/comm | head -n 1)
  grep -oE '^[^#]*' "$file" | grep -oE -e '${fileFlag}' | grep -v '^--log' | cut -d = -f 2 | sort -u | while read -r path; do
    [ ! -e "$path" ] || continue
    if grep -qE "^ *path: $path\$" "$file"; then echo "missing $path"
    elif [ -n "$pid" ] && [ -d "$(dirname "$pid")/root/" ]; then [ -e "$(dirname "$pid")/root$path" ] || echo "missing $path"
    else case $path in /etc/kubernetes/pki/*) echo "missing $path" ;; esac
    fi
  done
  awk '$1 == "path:" { path = $2 } $1 == "type:" && $2 ~ /^(File|Directory)$/ && path ~ /^\// { print path }' "$file" |
    while read -r path; do [ -e "$path" ] || echo "missing $path"; done
done`;

const services = String.raw`
absent() { while read -r path; do [ -e "$path" ] || echo "missing $path"; done; }
if [ -r /etc/etcd.env ] && grep -sqx etcd /proc/[0-9]*/comm; then
  echo 'service /etc/etcd.env'
  sed -nE 's|^ETCD_[A-Z_]*_FILE=(/[A-Za-z0-9_./-]+)$|\1|p' /etc/etcd.env | sort -u | absent
fi
pid=$(grep -slx kubelet /proc/[0-9]*/comm | head -n 1)
if [ -n "$pid" ] && [ -d /etc/kubernetes/manifests ]; then
  echo "service the kubelet's command line"
  tr '\0' '\n' <"$(dirname "$pid")/cmdline" | sed -nE 's,^--(kube)?config=(/(etc/kubernetes|var/lib/kubelet)/[A-Za-z0-9_./-]+)$,\2,p' | absent
  sed -nE 's/^ *client-certificate-data: *//p' /etc/kubernetes/kubelet.conf 2>/dev/null |
    head -n 1 | base64 -d 2>/dev/null | public kubelet-certificate
fi
if [ -d /run/systemd/system ]; then
  systemctl show -p Id,ActiveState,UnitFileState,WantedBy,RequiredBy,TriggeredBy kubelet containerd crio etcd k3s rke2-server 2>/dev/null |
    awk -v RS= '{ gsub(/\n/, ";"); print "unit", $0 }'
  if [ -e /run/systemd/shutdown/scheduled ] || [ "$(systemctl is-system-running 2>/dev/null)" = stopping ]; then echo stopping; fi
fi`;

const cluster = String.raw`
if [ -d /var/lib/rancher/rke2/server ]; then echo 'distribution rke2'
elif [ -d /var/lib/rancher/k3s/server ]; then echo 'distribution k3s'
elif [ -e /etc/kubernetes/kubelet.env ] || [ -e /etc/etcd.env ]; then echo 'distribution kubespray'
elif [ -e /var/lib/kubelet/kubeadm-flags.env ]; then
  echo 'distribution kubeadm'
  name=$(sed -nE 's|^ *server: https://\[?([A-Za-z0-9.:-]*[A-Za-z0-9])\]?:[0-9]+/? *$|\1|p' /etc/kubernetes/admin.conf 2>/dev/null | head -n 1)
  [ -z "$name" ] || echo "endpoint $name $(timeout 1 getent ahosts "$name" | awk '{ print $1 }' | sort -u | tr '\n' ' ')"
fi
own=$(sed -nE 's,^( *- --data-dir|ETCD_DATA_DIR)=(/[A-Za-z0-9_./-]+)$,\2,p' /etc/kubernetes/manifests/etcd.yaml /etc/etcd.env 2>/dev/null | head -n 1)
[ -z "$own" ] || echo "data-dir $own"
for folder in "$own" /var/lib/etcd /var/lib/rancher/*/server/db/etcd; do [ ! -e "$folder/member/snap/db" ] || echo etcd-data; done
if [ -d /sys/fs/cgroup/memory ] && ! grep -sqE '^failCgroupV1: *false' /var/lib/kubelet/config.yaml; then echo cgroup-v1; fi
timeout 2 find ${backupFolders.join(' ')} -xdev -maxdepth 3 -type f -size +16k \
  \( -ipath '*etcd*.db*' -o -ipath '*etcd*snap*' -o -iname '*snapshot*.db*' -o -path '*/db/snapshots/*' \) ! -name '*.part' ! -path '*/member/*' \
  -printf '%T@ %H\n' 2>/dev/null | sort -rn | head -n 40 | sed 's/^/backup /'`;

export const bootVerbs = {
  'boot-state': {
    does:
      'Whether a master would start again: which files that its manifests and the kubelet name are missing,' +
      " the manifests' outline without any value, and whether its units are enabled. Also the server in " +
      'admin.conf, and the dates of etcd snapshots in the usual folders',
    root: true,
    args: [],
    script: `${publicCertificates}${outline}
echo "uid $(id -u)"${manifests}${services}${cluster}
echo end`,
  },
} satisfies Record<string, Verb>;
