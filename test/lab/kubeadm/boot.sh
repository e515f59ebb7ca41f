#!/bin/bash
# One boot of a host, in new PID, cgroup and mount namespaces. It becomes systemd.
#   boot.sh ROOT DROPPED_CAPABILITIES [CGROUP_MOUNT_POINT CGROUP_DIR]...
set -eu
[ $$ = 1 ]
root=$1 dropped=$2
shift 2
cd "$root"

mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
# The kernel's log and the console are /dev/null here.
for device in null:3 zero:5 full:7 random:8 urandom:9 kmsg:3 console:3; do
  mknod -m 666 "dev/${device%:*}" c 1 "${device#*:}"
done
mknod -m 666 dev/tty c 5 0
mkdir dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd

mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
while [ $# -gt 0 ]; do
  mkdir -p "$root$1"
  mount --bind "$2" "$root$1"
  shift 2
done

# These settings belong to the whole machine, and a kubelet would change them. It is shown what it wants.
for tree in fs kernel vm; do mount --bind -o ro "proc/sys/$tree" "proc/sys/$tree"; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp "$root/../sysctl.XXXXXX")
  echo "${setting#*=}" >"$file"
  chmod 644 "$file"
  mount --bind -o ro "$file" "proc/sys/${setting%=*}"
done

pivot_root . old
cd /
umount --lazy /old
mount --make-rshared /
echo booting
exec env -i container=planeprobe-lab setpriv --bounding-set "$dropped" /lib/systemd/systemd --unit=multi-user.target
