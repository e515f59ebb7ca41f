#!/bin/bash
# Builds a host's root in memory, and holds it and the host's network from one boot to the next.
# It runs in namespaces of its own, so no mount made here is seen outside.
#   root.sh NAME DIR [FILE_ON_THE_MACHINE PATH_ON_THE_HOST]...
set -eu
name=$1 disk=$2/disk root=$2/disk/root
shift 2

mkdir "$disk"
mount -t tmpfs -o mode=755 tmpfs "$disk"
mkdir "$root"
mount -t tmpfs -o mode=755 tmpfs "$root"
for top in usr etc; do
  mkdir -p "$disk/upper/$top" "$disk/work/$top" "$root/$top"
  mount -t overlay overlay -o "lowerdir=/$top,upperdir=$disk/upper/$top,workdir=$disk/work/$top" "$root/$top"
done
cd "$root"
for link in bin sbin lib lib64; do ln -s "usr/$link" "$link"; done
mkdir -p var/{log/journal,lib/haproxy} root/{.ssh,.kube} tmp home opt run proc sys dev old
chmod 700 root
ln -s ../run var/run

# What belongs to the machine, and what a real master would not have.
rm -rf etc/{hostname,hosts,resolv.conf,machine-id,fstab,systemd/system,rc?.d,init.d,cni,kubernetes,ssh/ssh_host_*}
rm -f usr/{,local/}bin/{etcd,etcdctl,etcdutl,node,kubeadm,kubectl,kubelet}
hostname "$name"
echo "$name" >etc/hostname
touch etc/resolv.conf
tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
ssh-keygen -q -t ed25519 -N '' -f etc/ssh/ssh_host_ed25519_key

# These units would reach the machine's kernel or console.
mkdir -p etc/systemd/system/multi-user.target.wants etc/systemd/system.conf.d
for unit in systemd-{sysctl,binfmt,modules-load,random-seed,pstore,logind}.service systemd-journald-audit.socket \
  getty.target console-getty.service proc-sys-fs-binfmt_misc.automount sys-kernel-{debug,tracing,config}.mount \
  sys-fs-fuse-connections.mount dev-hugepages.mount timers.target; do
  ln -s /dev/null "etc/systemd/system/$unit"
done
sed -i /pam_systemd/d etc/pam.d/common-session
# An API server outlasts SIGTERM while it has watches, and would hold a shutdown for 90 s.
printf '[Manager]\nDefaultTimeoutStopSec=15s\n' >etc/systemd/system.conf.d/lab.conf

while [ $# -gt 0 ]; do
  mkdir -p "$root${2%/*}"
  if [ -d "$1" ]; then mkdir "$root$2"; else touch "$root$2"; fi
  mount --bind -o ro "$1" "$root$2"
  shift 2
done

ip link set lo up
echo 1 >/proc/sys/net/ipv4/ip_forward
echo '0 2147483647' >/proc/sys/net/ipv4/ping_group_range
cd /
echo built
exec sleep infinity
