# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# Options, credentials, the lock and the journal.

say() { printf '%s\n' "$*"; }

usage() {
  say "Usage: bash SCRIPT [--yes] [--pause SECONDS] [--snapshot FILE] [--journal FILE]
  --yes       do not ask before each member
  --pause     seconds to wait between members (default 30)
  --snapshot  where to save the backup, as etcdctl sees the path
  --journal   where to note finished members for the next run (default: in \$HOME)
ETCDCTL and ETCDUTL may name other commands. ETCDCTL_PASSWORD holds the password, if etcd needs one."
}

bad_usage() {
  say "$1" >&2
  usage >&2
  exit 3
}

read_options() {
  yes='' pause=30 snapshot='' journal=${HOME:-$PWD}/.planeprobe-defrag-$plan_id-$expires_at
  while (($#)); do
    [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
      --yes | -y) yes=1 ;;
      --help | -h) usage && exit 0 ;;
      --pause | --snapshot | --journal)
        [[ -n ${2-} && $2 != --* ]] || bad_usage "$1 needs a value."
        printf -v "${1#--}" %s "$2"
        shift
        ;;
      *) bad_usage "Unknown option: $1" ;;
    esac
    shift
  done
  [[ $pause =~ ^([0-9]{1,5})s?$ ]] || bad_usage '--pause takes whole seconds.'
  pause=$((10#${BASH_REMATCH[1]}))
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

record() { say "$*" >>"$journal" || stop "Cannot write to $journal. Name another file with --journal."; }

recorded() { [[ -e $journal && $'\n'$(<"$journal")$'\n' == *$'\n'"$*"$'\n'* ]]; }

# Whether the member's last defrag was started, and not seen to fail.
left_running() { recorded "start $1" && [[ $(<"$journal") =~ .*(start|failed)\ $1 && ${BASH_REMATCH[1]} == start ]]; }

# Two runs side by side could each pass their checks and then pause two members at once. The lock is on a folder,
# which every account can open, and the kernel frees it when the script and its etcdctl have ended.
lock_cluster() {
  local tool folder=/tmp/planeprobe-defrag-$cluster_id
  for tool in flock mkdir head tail od sha256sum; do
    type -P "$tool" >/dev/null || stop "$tool is not on PATH." 'Install coreutils and util-linux.'
  done
  [[ -e $folder ]] || mkdir -m 1777 "$folder" 2>/dev/null
  { [[ -d $folder && ! -L $folder ]] && exec {lock}<"$folder"; } ||
    stop "Cannot use $folder as a lock." 'It must be a folder that this account can read.'
  flock -n "$lock" || stop 'Another defrag script is running for this cluster on this host.' 'Let that run finish.'
  spent_mark=$folder/spent-$plan_id-$expires_at
}

# tell STATE [REASON NEXT]: leaves the state beside the approval, for /plan, if that is on this host. Root may be
# writing in the service's folder, so the file is new and is renamed into place: neither follows a link.
tell() {
  [[ -n $telling ]] || return 0
  local name=${approval_file##*/} reason=${2-} next=${3-} draft=.status-$$-$RANDOM
  clock
  (
    umask 022
    cd -P -- "${approval_file%/*}/" && [[ -f $name ]] &&
      printf '%s\n' "$1" "$step_number" "$now" "${reason//[[:cntrl:]]/ }" "${next//[[:cntrl:]]/ }" "$gains" |
      dd of="$draft" conv=excl && mv -fT "$draft" "${name%.json}.status"
  ) &>/dev/null || true
}

# A script that is killed has no last word. So its status is touched every 5 s, until the script and its commands
# have ended and the pipe closes.
start_heartbeat() {
  [[ -n $telling ]] || return 0
  exec {heartbeat}> >(
    exec {lock}<&- &>/dev/null
    while read -rt 5 || (($? > 128)); do touch -ch -- "${approval_file%.json}.status"; done
  )
}

# `sleep`, without the program: a read from a pipe that nothing writes to.
wait_seconds() { (($1 == 0)) || read -rt "$1" <> <(:) || true; }

clock() { printf -v now '%(%s)T' -1; }
