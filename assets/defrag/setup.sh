# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# Options, credentials and the journal. Apart from etcdctl, everything here is built into bash.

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

# Sets `etcdctl` and `etcdutl` to commands, and `in_container` if they run in one.
find_etcdctl() {
  local container
  in_container=''
  if [[ -n ${ETCDCTL-} ]]; then
    read -ra etcdctl <<<"$ETCDCTL"
    [[ ! -x $ETCDCTL ]] || etcdctl=("$ETCDCTL")
    [[ $ETCDCTL != *' exec '* ]] || in_container=1
  # The container's comes first: it matches the server, and the host's may be years older.
  elif ((${#crictl[@]})) &&
    container=$("${crictl[@]}" ps -q --label io.kubernetes.container.name=etcd </dev/null 2>/dev/null) &&
    [[ $container =~ ^[0-9a-f]+$ ]]; then
    etcdctl=("${crictl[@]}" exec "$container" etcdctl) in_container=1
  elif type -P "$etcdctl_path" >/dev/null || { etcdctl_path=etcdctl && type -P etcdctl >/dev/null; }; then
    etcdctl=("$etcdctl_path")
    # Before 3.4 it speaks API v2 by default, which has no such command.
    "$etcdctl_path" version </dev/null &>/dev/null ||
      stop "$etcdctl_path is older than 3.4, or does not run." 'Name a newer one in ETCDCTL.'
  elif ((${#crictl[@]})); then
    stop 'crictl found no etcd container here. Run this as root on a master.'
  else
    stop 'etcdctl is not on PATH. Install it, or name a command in ETCDCTL.'
  fi
  etcdutl=("${etcdctl[@]/%etcdctl/etcdutl}")
  [[ -z ${ETCDUTL-} ]] || read -ra etcdutl <<<"$ETCDUTL"
}

# etcdctl dies when a flag repeats one of its variables, so take what is of use from them and drop them all.
take_credentials() {
  local entry flag path variable login=${ETCDCTL_USER:-$user} password=${ETCDCTL_PASSWORD-}
  connection=(--dial-timeout=5s)
  for entry in "${tls[@]}"; do
    flag=${entry%%=*} path=${entry#*=}
    variable=ETCDCTL_${flag^^}
    path=${path//'{hostname}'/$HOSTNAME}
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

# Two runs side by side could each pass their checks and then pause two members at once.
open_journal() {
  local word pid
  record "run $$"
  trap 'say "end $$" >>"$journal"' EXIT
  while read -r word pid; do
    if [[ $word == run && $pid != "$$" ]] && ! recorded "end $pid" && kill -0 "$pid" 2>/dev/null; then
      stop "This script is already running as process $pid." 'Let that run finish.'
    fi
  done <"$journal"
}

# `sleep`, without the program: a read from a pipe that nothing writes to.
rest() { (($1 == 0)) || read -rt "$1" <> <(:) || true; }

clock() { printf -v now '%(%s)T' -1; }
