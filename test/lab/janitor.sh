#!/bin/sh
# Undoes a lab once its owner closes our standard input, which the kernel does if the owner dies.
# $1 is the lab's folder. Each file in $1/.undo holds one step, and the newest runs first.
# $2 is the path of ps.
trap '' INT TERM HUP PIPE
ps=$2

tree() {
  for child in $("$ps" -o pid= --ppid "$1"); do tree "$child"; done
  echo "$1"
}

# A zombie has let go of its ports and files, unless it still has threads.
running() {
  "$ps" -L -o stat= -p "$1" | grep -qv Z
}

# Kills a process and its descendants, and waits for them. sshd's sessions leave its process group.
end() {
  pids=$(tree "$1")
  # shellcheck disable=SC2086
  kill -9 $pids "-$1"
  for pid in $pids; do
    tries=0
    while running "$pid" && [ $((tries += 1)) -lt 200 ]; do sleep 0.05; done
  done
}

remove_cgroup() {
  tries=0
  while [ -d "$1" ] && [ $((tries += 1)) -lt 200 ]; do
    find "$1" -depth -type d -exec rmdir {} + || sleep 0.05
  done
}

cat >/dev/null
find "$1/.undo" -type f | sort -r | while read -r step; do
  eval "$(cat "$step")" </dev/null
done
rm -rf --one-file-system "$1"
