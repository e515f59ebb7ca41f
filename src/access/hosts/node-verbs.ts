import { configError } from '../../core/containerd-config.ts';
import { phrases } from '../../features/nodes/patterns.ts';
import type { Verb } from './verb.ts';

// None takes an argument. Each prints lines that begin with a word saying what they hold, and picks what leaves
// the host by what is known to be harmless: fstab, containerd's config and its log can all hold passwords.

const sysctlKeys = [
  'fs.inotify.max_user_instances',
  'fs.inotify.max_user_watches',
  'user.max_inotify_instances',
  'user.max_inotify_watches',
  'net.ipv4.ip_forward',
  'net.bridge.bridge-nf-call-iptables',
];

const state = String.raw`
echo "uid $(id -u)"
cat /proc/[0-9]*/comm 2>/dev/null | grep -xE 'kubelet|containerd|crio|dockerd|k3s(-agent|-server)?' | sort -u | sed 's/^/process /'
[ "$(systemctl show -p LoadState --value kubelet 2>/dev/null)" = not-found ] ||
  echo "kubelet-unit $(systemctl is-active kubelet 2>/dev/null) $(systemctl is-enabled kubelet 2>/dev/null)"
[ -r /proc/swaps ] && echo "swaps $(awk 'NR > 1 { printf "%s ", $1 }' /proc/swaps)"
[ -r /etc/fstab ] && echo "fstab $(awk '$1 !~ /^#/ && $3 == "swap" && $4 !~ /noauto/ { printf "%s ", $1 }' /etc/fstab)"
for unit in /etc/systemd/system/swap.target /etc/systemd/system/*.swap; do
  [ "$(readlink "$unit")" = /dev/null ] && echo "swap-masked"
done
for file in /var/lib/kubelet/config.yaml /etc/kubernetes/kubelet-config.yaml /etc/kubernetes/kubelet.conf.d/*.conf; do
  [ -r "$file" ] && echo "kubelet-config $file" && grep -oE '^[^#]*' "$file" |
    grep -oE '(failSwapOn|cgroupDriver)"?: *"?[A-Za-z]+' | tr -d '":' | sed 's/^failSwapOn/& /; s/^cgroupDriver/& /'
done
cat /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet /etc/sysconfig/kubelet /etc/kubernetes/kubelet.env \
  /etc/systemd/system/kubelet.service /etc/systemd/system/kubelet.service.d/*.conf 2>/dev/null |
  grep -qE '^[^#]*--fail-swap-on=false' && echo "failSwapOn false"
for key in ${sysctlKeys.join(' ')}; do
  value=$(cat "/proc/sys/$(echo "$key" | tr . /)" 2>/dev/null) && echo "sysctl $key $value"
done
for file in /usr/lib/sysctl.d/*.conf /usr/local/lib/sysctl.d/*.conf /etc/sysctl.d/*.conf /etc/sysctl.conf; do
  [ -r "$file" ] && echo "sysctl-file $file" && tr -d ' \t\r' <"$file" | tr / . |
    sed -nE 's/^-?(${sysctlKeys.join('|')})=([0-9]+)$/sysctl-boot \1 \2/p'
done
held=$(timeout 2 find /proc/[0-9]*/fd -maxdepth 1 -user 0 -lname 'anon_inode:inotify' 2>/dev/null)
[ $? -lt 124 ] && echo "inotify $(printf '%s' "$held" | grep -c .)"
cni=/etc/cni/net.d
# RKE2 and k3s write a config for their own containerd. The one in /etc is then Docker's, or nobody's.
bundled=$(ls /var/lib/rancher/*/agent/etc/containerd/config.toml 2>/dev/null)
if [ -z "$bundled" ] && [ -r /etc/containerd/config.toml ] && command -v containerd >/dev/null; then
  if dump=$(containerd --config /etc/containerd/config.toml config dump 2>&1); then
    echo "containerd-config"
    printf '%s\n' "$dump" | grep -qE '^disabled_plugins = .*[^a-z]cri[^a-z]' && echo "cri-disabled"
    printf '%s\n' "$dump" | sed -nE 's/^ *SystemdCgroup = (true|false)$/systemd-cgroup \1/p'
    dir=$(printf '%s\n' "$dump" | sed -nE 's|^ *conf_dir = .(/[A-Za-z0-9_./-]+).$|\1|p' | head -n 1)
    [ -n "$dir" ] && cni=$dir
  else
    printf '%s\n' "$dump" | grep -oE '${configError}' | sed -n '1s/^/containerd-error /p'
  fi
fi
[ -d /var/lib/rancher/k3s/agent/etc/cni/net.d ] && cni=/var/lib/rancher/k3s/agent/etc/cni/net.d
if [ -r "$cni" ] || [ "$(id -u)" = 0 ]; then
  echo "cni $cni"
  for file in "$cni"/*.conf "$cni"/*.conflist "$cni"/*.json; do
    [ -f "$file" ] && echo "cni-config $(basename "$file")"
  done
fi
for dir in /var/lib/kubelet /var/lib/containerd /var/lib/containers; do
  timeout 1 df -Pk "$dir" 2>/dev/null | awk -v dir="$dir" 'NR == 2 { print "disk", dir, $2, $4 }'
done
echo end`;

// kubelet-client-*.pem holds the key too. Only a complete run of base64 lines between a certificate's own two
// markers is printed, so a file that was cut or joined wrongly gives nothing rather than its key.
export const publicCertificates = String.raw`
public() {
  tr -d '\r' | awk -v label="$1" '
    $0 == "-----BEGIN CERTIFICATE-----" { body = ""; inside = 1; next }
    $0 == "-----END CERTIFICATE-----" && inside { print label, body }
    inside && /^[A-Za-z0-9+\/=]+$/ { body = body $0; next }
    { inside = 0 }'
}`;

const certificates = String.raw`${publicCertificates}
pki=/var/lib/kubelet/pki
conf=/etc/kubernetes/kubelet.conf
[ -e "$pki/kubelet-client-current.pem" ] && echo "current $(readlink -f "$pki/kubelet-client-current.pem")"
named=$(sed -nE 's|^ *client-certificate: *"?(/[A-Za-z0-9_./-]+)"? *$|\1|p' "$conf" 2>/dev/null | head -n 1)
[ -f "$named" ] && named=$(readlink -f "$named") && echo "kubeconfig $named"
for file in "$pki"/* "$named" /var/lib/rancher/*/agent/client-kubelet.crt; do
  [ -f "$file" ] || continue
  [ -r "$file" ] || { echo "unreadable"; continue; }
  echo "file $(readlink -f "$file")"
  head -c 65536 "$file" | public certificate
done
if grep -qs client-certificate-data "$conf"; then
  echo "kubeconfig $conf"
  echo "file $conf"
  sed -nE 's/^ *client-certificate-data: *//p' "$conf" | head -n 1 | base64 -d 2>/dev/null | public certificate
fi
for file in /etc/kubernetes/pki/ca.crt /etc/kubernetes/ssl/ca.crt /var/lib/rancher/*/agent/client-ca.crt; do
  [ -r "$file" ] && public ca <"$file"
done
echo end`;

const logs = String.raw`
known_lines() {
  LC_ALL=C sed -E -e 's/&[A-Za-z0-9.]*Container[{].*[}] start failed/(spec left out) start failed/' \
    -e 's/&[A-Za-z0-9.]*Container[{].*/(spec left out)/' -e 's/^.*[}] start failed/(spec left out) start failed/' |
    grep -aiF '${phrases.join('\n')}' | grep -av hosts.toml | tail -n 300 | cut -c 1-1500 |
    awk -v label="$1" '{ print label, match($0, "${configError}") ? substr($0, 1, RSTART + RLENGTH - 1) : $0 }'
}
show() {
  label=$1 units=$2
  shift 2
  for file in "$@"; do
    [ -r "$file" ] && [ -n "$(find "$file" -mmin -60)" ] && echo "$label-from $file" && tail -n 3000 "$file" | known_lines "$label" && return
  done
  for unit in $units; do
    lines=$(journalctl -q -b -o cat -n 3000 -u "$unit" 2>/dev/null)
    [ -n "$lines" ] && echo "$label-from journalctl -u $unit" && printf '%s\n' "$lines" | known_lines "$label" && return
  done
  for file in "$@"; do
    [ -r "$file" ] && echo "$label-from $file" && tail -n 3000 "$file" | known_lines "$label" && return
  done
}
date '+clock %s %z'
show kubelet 'kubelet k3s-agent k3s' /var/lib/rancher/rke2/agent/logs/kubelet.log /var/log/kubelet.log
show runtime 'crio containerd' /var/lib/rancher/*/agent/containerd/containerd.log /var/log/containerd.log /var/log/crio/crio.log
echo end`;

export const nodeVerbs = {
  'node-state': {
    does:
      "The state of the kubelet's unit, swap and its fstab entries, six sysctls and their files, inotify " +
      "use, the names of CNI configs, free disk, and whether containerd's config parses. No value from that" +
      ' config but the cgroup driver and the CNI folder',
    root: true,
    args: [],
    script: state,
  },
  'node-certificates': {
    does: "The public certificates in the kubelet's pki folder and kubeconfig, and the node's CA certificate. Never a key",
    root: true,
    args: [],
    script: certificates,
  },
  'node-logs': {
    does: "Of the last 3,000 lines of the kubelet's and the runtime's log, those that hold a known phrase, without any container's spec",
    root: true,
    args: [],
    script: logs,
  },
} satisfies Record<string, Verb>;
