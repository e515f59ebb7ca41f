# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# What every script has: options, the lock, the journal, and its word to /plan.

say() { printf '%s\n' "$*"; }

bad_usage() {
  say "$1" >&2
  usage >&2
  exit 3
}

# read_options 'NAMES OF THOSE WITH A VALUE' ARGUMENT...
read_options() {
  local valued=" $1 "
  shift
  yes='' journal=${HOME:-$PWD}/.planeprobe-$plan_kind-$plan_id-$expires_at
  while (($#)); do
    [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
      --yes | -y) yes=1 ;;
      --help | -h) usage && exit 0 ;;
      *)
        [[ $1 =~ ^--[a-z]+$ && $valued == *" ${1#--} "* ]] || bad_usage "Unknown option: $1"
        [[ -n ${2-} && $2 != --* ]] || bad_usage "$1 needs a value."
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    esac
    shift
  done
}

record() { say "$*" >>"$journal" || stop "Cannot write to $journal. Name another file with --journal."; }

recorded() { [[ -e $journal && $'\n'$(<"$journal")$'\n' == *$'\n'"$*"$'\n'* ]]; }

# Two runs side by side could each pass their checks and then take away two members at once. The lock is on a folder,
# which every account can open, and the kernel frees it when the script and its etcdctl have ended.
lock_cluster() {
  local tool folder=/tmp/planeprobe-defrag-$cluster_id
  for tool in flock mkdir head tail od sha256sum; do
    type -P "$tool" >/dev/null || stop "$tool is not on PATH." 'Install coreutils and util-linux.'
  done
  [[ -e $folder ]] || mkdir -m 1777 "$folder" 2>/dev/null
  { [[ -d $folder && ! -L $folder ]] && exec {lock}<"$folder"; } ||
    stop "Cannot use $folder as a lock." 'It must be a folder that this account can read.'
  flock -n "$lock" || stop 'Another script is running for this cluster on this host.' 'Let that run finish.'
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
  # shellcheck disable=SC2034 # It only has to stay open.
  exec {heartbeat}> >(
    exec {lock}<&- &>/dev/null
    while read -rt 5 || (($? > 128)); do touch -ch -- "${approval_file%.json}.status"; done
  )
}

# `sleep`, without the program: a read from a pipe that nothing writes to.
wait_seconds() { (($1 == 0)) || read -rt "$1" <> <(:) || true; }

clock() { printf -v now '%(%s)T' -1; }

plan_again='Run planeprobe check, then make and approve a new plan.'

check_expiry() {
  clock
  ((now < expires_at)) || stop "The approval expired at $expires_text." "$plan_again"
}

confirm() {
  local reply
  [[ -z $yes ]] || return 0
  tell asking
  printf '%s [y/N] ' "$1"
  read -r reply || [[ -n $reply ]] || stop 'Nobody answered.' 'Run the script from a file in a terminal, or pass --yes.'
  [[ ${reply,,} =~ ^[[:space:]]*y(es)?[[:space:]]*$ ]] ||
    stop 'You did not say yes.' 'Run this script again when ready: it skips what is finished.'
}

# Beside the lock and not in the journal, so that every account sees it. The journal still tells if this fails.
mark_spent() { mkdir -p "$spent_mark" 2>/dev/null; }

begin() {
  trap 'stop "Interrupted."' INT TERM HUP
  say "Plan $plan_id for $cluster, approved by $approved_by, valid until $expires_text."
  check_expiry
  PATH+=:/usr/bin:/bin
  lock_cluster
  # Only the run that holds the lock speaks, and a spent script has had its say.
  [[ -d $spent_mark ]] || telling=$approval_file
  tell running
  start_heartbeat
  record "run $now"
}
