#!/bin/sh
# Process 1 of a lab host, in namespaces of its own. No mount made here is seen outside.
#   boot.sh NAME DIR HOSTS_FILE [CGROUP_MOUNT_POINT CGROUP_DIR]...
set -eu
[ $$ = 1 ]
name=$1 dir=$2 hosts=$3
shift 3

# The distribution's real paths work, and what is written to them stays in the lab.
for top in etc home opt root srv usr var; do
  [ -d "/$top" ] || continue
  mkdir -p "$dir/upper/$top" "$dir/work/$top"
  chmod --reference="/$top" "$dir/upper/$top"
  mount -t overlay overlay -o "lowerdir=/$top,upperdir=$dir/upper/$top,workdir=$dir/work/$top" "/$top"
done
# A host's other accounts run the checkout's program, which may lie in a closed home. Only the copy changes.
folder=$(dirname "$(realpath "$0")")
case $folder in /root/* | /home/*)
  while [ "$folder" != / ]; do
    chmod o+x "$folder"
    folder=$(dirname "$folder")
  done
  ;;
esac
mount -t tmpfs -o mode=755 tmpfs /run
mount --bind "$dir/var/log" /var/log
rm -f /etc/hosts /etc/resolv.conf /etc/machine-id /root/.bashrc /root/.profile /root/.bash_profile
touch /etc/hosts /etc/resolv.conf
mount --bind "$hosts" /etc/hosts
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
echo "$name" | tee /etc/hostname >/proc/sys/kernel/hostname

# A /sys with this host's own interfaces and cgroups.
mkdir "$dir/cgroup"
mount -t tmpfs -o mode=755 tmpfs "$dir/cgroup"
while [ $# -gt 0 ]; do
  target=$dir/cgroup${1#/sys/fs/cgroup}
  mkdir -p "$target"
  mount --bind "$2" "$target"
  # The group's pressure files have the same format as the machine's.
  for resource in cpu io memory; do
    if [ -e "$2/$resource.pressure" ] && [ -e "/proc/pressure/$resource" ]; then
      mount --bind "$2/$resource.pressure" "/proc/pressure/$resource"
    fi
  done
  shift 2
done
umount --lazy /sys
mount -t sysfs -o ro sysfs /sys
mount --move "$dir/cgroup" /sys/fs/cgroup

# These settings belong to the whole machine, and a kubelet would change them. It is shown what it wants.
for tree in fs kernel vm; do mount --bind -o ro "/proc/sys/$tree" "/proc/sys/$tree"; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp /run/sysctl.XXXXXX)
  echo "${setting#*=}" >"$file"
  chmod 644 "$file"
  mount --bind -o ro "$file" "/proc/sys/${setting%=*}"
done

# As on a systemd machine, accounts other than root may ping.
echo '0 2147483647' >/proc/sys/net/ipv4/ping_group_range
ip link set lo up
echo booted

# A shell that waits also reaps the host's orphans.
while :; do sleep 86400; done
