# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# Finding etcdctl and its credentials.

usage() {
  say "Usage: bash SCRIPT [--yes] [--pause SECONDS] [--snapshot FILE] [--journal FILE]
  --yes       do not ask before each member
  --pause     seconds to wait between members (default 30)
  --snapshot  where to save the backup, as etcdctl sees the path
  --journal   where to note finished members for the next run (default: in \$HOME)
ETCDCTL and ETCDUTL may name other commands. ETCDCTL_PASSWORD holds the password, if etcd needs one."
}

# setting NAME DEFAULT: what etcd's manifest or environment file on this host gives for NAME.
setting() {
  local line value=$2 pattern="^[^#]*$1=[\"']?([^[:space:]\"',]+)"
  if [[ -n $1 && -r $settings_file ]]; then
    while IFS= read -r line || [[ -n $line ]]; do
      [[ ! $line =~ $pattern ]] || value=${BASH_REMATCH[1]}
    done <"$settings_file"
  fi
  say "$value"
}

# The etcdctl in etcd's image is a static program, so it runs on the host with no container tool. Any pod may call
# itself etcd, so only the process that has the database open is trusted.
open_image_etcdctl() {
  local process name file descriptor
  for process in /proc/[0-9]*; do
    { read -r name <"$process/comm" && [[ $name == etcd ]]; } 2>/dev/null || continue
    for file in "$process"/fd/*; do
      [[ $file -ef $data_dir/member/snap/db && -x $process/root/usr/local/bin/etcdctl ]] || continue
      # Kept open, since that path ends with the process.
      exec {descriptor}<"$process/root/usr/local/bin/etcdctl" && etcdctl=("/proc/$$/fd/$descriptor") && return 0
    done
  done
  return 1
}

# Sets `etcdctl` to a command, and `in_container` if it runs in one.
find_etcdctl() {
  in_container=''
  if [[ -n ${ETCDCTL-} ]]; then
    read -ra etcdctl <<<"$ETCDCTL"
    [[ ! -x $ETCDCTL ]] || etcdctl=("$ETCDCTL")
    [[ $ETCDCTL != *' exec '* ]] || in_container=1
  # The image's comes first: it matches the server, and the host's may be years older.
  elif [[ -n $from_image ]] && open_image_etcdctl; then
    return 0
  elif type -P "$etcdctl_path" >/dev/null || { etcdctl_path=etcdctl && type -P etcdctl >/dev/null; }; then
    etcdctl=("$etcdctl_path")
    # Before 3.4 it speaks API v2 by default, which has no such command.
    "$etcdctl_path" version </dev/null &>/dev/null ||
      stop "$etcdctl_path is older than 3.4, or does not run." 'Name a newer one in ETCDCTL.'
  elif [[ -n $from_image ]]; then
    stop "No container with etcdctl has $data_dir open here." 'Run this as root on a master, or name a command in ETCDCTL.'
  else
    stop 'etcdctl is not on PATH. Install it, or name a command in ETCDCTL.'
  fi
}

# etcdctl dies when a flag repeats one of its variables, so take what is of use from them and drop them all.
take_credentials() {
  local entry flag name path variable login=${ETCDCTL_USER:-$user} password=${ETCDCTL_PASSWORD-}
  connection=(--dial-timeout=5s)
  for entry in "${tls[@]}"; do
    IFS='=' read -r flag name path <<<"$entry"
    variable=ETCDCTL_${flag^^}
    path=$(setting "$name" "${path//'{hostname}'/$HOSTNAME}")
    [[ -r $path ]] || path=${!variable:-$path}
    [[ -z $path ]] || connection+=("--$flag=$path")
  done
  unset "${!ETCDCTL_@}"
  [[ -n $login ]] || return 0
  if [[ -z $password && $login == *:* ]]; then
    password=${login#*:} login=${login%%:*}
  elif [[ -z $password && -t 0 ]]; then
    IFS= read -rsp "etcd password for $login: " password && say ''
  fi
  [[ -n $password ]] || stop "etcd needs the password of $login. Set ETCDCTL_PASSWORD."
  # Not as flags, which every user of the host can read.
  export ETCDCTL_USER=$login ETCDCTL_PASSWORD=$password
}

# Whether the member's last defrag was started, and not seen to fail.
left_running() { recorded "start $1" && [[ $(<"$journal") =~ .*(start|failed)\ $1 && ${BASH_REMATCH[1]} == start ]]; }
