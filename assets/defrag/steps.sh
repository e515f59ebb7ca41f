# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# The steps. Members are numbered by their place in `ids`.

other_defrag='Find who else defragments, such as a timer or another host. When that has ended, run this script again.'

# stop REASON [WHAT IS SAFE NEXT]
stop() {
  local next=${2:-'Find the cause with planeprobe check. Then run this script again: it skips finished members.'}
  local member finished='' left=''
  for member in "${order[@]}"; do
    if is_finished "$member"; then finished+=", ${names[member]}"; else left+=", ${names[member]}"; fi
    # An earlier run started it, and it has not answered this one.
    if [[ -z ${sizes[member]-} ]] && left_running "${ids[member]}" && ! is_finished "$member"; then
      in_flight=$member
    fi
  done
  if [[ -n $in_flight ]]; then
    next="${names[in_flight]} may still be defragmenting: etcd carries on without etcdctl. Do not restart it, \
repeat its defrag or start another. Wait until it answers reads. $next"
  fi
  [[ ! -d $spent_mark ]] || next="Do not use this script again. $plan_again"
  tell stopped "$1" "$next"
  finished=${finished#, } left=${left#, }
  printf '%s\n' "STOPPED: $1" "Done in this run:${did:- nothing}" "Finished: ${finished:-none}." \
    "Not finished: ${left:-none}." "Safe next: $next" >&2
  exit 1
}

report() {
  say "$1."
  did+=$'\n  '$1
}

megabytes() { say "$((($1 + 500000) / 1000000)) MB"; }

is_full() { [[ -n $alarmed ]] && ((full_at[$1] > 0 && ${sizes[$1]:-0} >= full_at[$1])); }

# Only a defrag shrinks the file, so this also knows of one that outlived etcdctl or was run from another host.
is_finished() {
  [[ ! -d $spent_mark ]] || return 0
  ! is_full "$1" && { recorded "defrag ${ids[$1]}" || ((${sizes[$1]:-planned_sizes[$1]} < planned_sizes[$1])); }
}

# The operator may take long to answer, so the checks come after the question.
go_ahead() {
  confirm "$1"
  tell running
  check_expiry
  check_cluster
}

# etcd ends a snapshot with the SHA-256 of all that comes before it.
checksum_matches() {
  local computed stored
  computed=$(head -c -32 "$snapshot" | sha256sum) stored=$(tail -c 32 "$snapshot" | od -An -v -tx1)
  [[ ${computed:0:64} == "${stored//[[:space:]]/}" ]]
}

# For a file that only a remote etcdctl sees. etcdctl 3.6 prints its help and exits 0 here, so only the figures count.
verifies() {
  answer=$("$@" snapshot status "$snapshot" --write-out=json </dev/null 2>&1) && (($(number totalSize) > 0))
}

# A snapshot that fills etcd's disk would be an outage of its own.
check_room() {
  local free used copy=0 needed
  [[ $(df -Pk "${snapshot%/*}/" 2>/dev/null) =~ ([0-9]+)\ +[0-9]+%\ +/ ]] || return 0
  free=$((BASH_REMATCH[1] * 1024))
  for used in "${in_use[@]}"; do ((used <= copy)) || copy=$used; done
  needed=$((sizes[$1] + copy * 11 / 10 + wal_margin))
  ((free >= needed)) || stop "${snapshot%/*} has $(megabytes $free) free; the snapshot and a defrag need $(megabytes $needed)." \
    'Name a file on another disk with --snapshot.'
}

take_snapshot() {
  local folder=$PWD place etcdutl=("${etcdctl[@]/%etcdctl/etcdutl}")
  [[ -z $in_container ]] || folder=${data_dir:-/var/lib/etcd}
  clock
  [[ -z $snapshot || ! -d $snapshot ]] || snapshot=${snapshot%/}/
  [[ -n $snapshot && $snapshot != */ ]] || snapshot+=planeprobe-$cluster-$now.db
  [[ $snapshot == /* ]] || snapshot=$folder/$snapshot
  # etcdctl would replace it, and the earlier one may be the only backup from before the trouble.
  if [[ -s $snapshot ]] || recorded "snapshot $snapshot"; then snapshot+=.$now; fi
  check_room "$1"
  tell running
  say "Saving a snapshot from ${names[$1]} to $snapshot"
  ask "$1" "${timeouts[$1]}" snapshot save "$snapshot" || stop "The snapshot failed: $(last_error)"
  record "snapshot $snapshot"
  if [[ -e $snapshot ]]; then
    checksum_matches || stop "$snapshot is damaged: it does not end with its own SHA-256." 'Run this script again.'
    place="on $HOSTNAME at $snapshot"
  elif [[ -n $data_dir && $snapshot == "$data_dir"/* ]]; then
    [[ -z ${ETCDUTL-} ]] || read -ra etcdutl <<<"$ETCDUTL"
    verifies "${etcdutl[@]}" || verifies "${etcdctl[@]}" ||
      stop "Neither etcdutl nor etcdctl could verify $snapshot: $(last_error)" 'Run this script on a master.'
    place="at $snapshot on the host of etcd's container"
  else
    stop "$snapshot is not on this host, so it would vanish with etcdctl's container." \
      "Name a file with --snapshot in a folder that the container shares with the host, under the same path."
  fi
  report "Snapshot verified, $place"
}

compact() {
  [[ -n $alarmed ]] || return 0
  go_ahead "Compact all history before revision $revision?"
  ask "$1" "${timeouts[$1]}" compact --physical "$revision" || [[ $answer == *'has been compacted'* ]] ||
    stop "The compaction failed: $(last_error)"
  report "Compacted to revision $revision"
}

wait_between() {
  [[ -n $just_paused ]] || return 0
  tell pausing
  say "Waiting $pause s."
  wait_seconds "$pause"
  just_paused=''
}

# Before 3.4.35 and 3.5.17 a full disk crashes the member, so etcdctl sees only a lost connection.
defrag_failed() {
  local error disk="the disk under ${data_dir:-its data folder} on ${hosts[$1]}" advice
  error=$(last_error)
  advice="Free $(megabytes $((in_use[$1] * 11 / 10 + wal_margin))) there, start the member if it has ended, and run this \
script again."
  [[ $error != *'deadline exceeded'* ]] || stop "The defrag of ${names[$1]} timed out: $error"
  in_flight=''
  record "failed ${ids[$1]}"
  [[ $error != *'no space left'* && $error != *'disk quota exceeded'* ]] ||
    stop "The defrag of ${names[$1]} failed, because $disk is full: $error" "$advice"
  stop "The defrag of ${names[$1]} failed: $error" "Read its log. The usual cause is that $disk is full. \
$advice If it runs but answers no reads, it is still defragmenting: leave it alone."
}

defrag() {
  local before started
  if ! is_finished "$1"; then
    wait_between
    ! recorded "start ${ids[$1]}" || say "An earlier run started on ${names[$1]}, and it is not finished."
    go_ahead "Defragment ${names[$1]}? ${impacts[$1]}"
  fi
  # Asked again, since the checks have read its size again.
  if is_finished "$1"; then
    say "Skipping ${names[$1]}: already finished."
    return 0
  fi
  check_none_paused
  before=${sizes[$1]} started=$SECONDS
  record "start ${ids[$1]}"
  say "Defragmenting ${names[$1]} at ${endpoints[$1]}"
  in_flight=$1
  ask "$1" "${timeouts[$1]}" defrag || defrag_failed "$1"
  in_flight='' just_paused=$1
  record "defrag ${ids[$1]}"
  report "Defragmented ${names[$1]} in about $((SECONDS - started)) s"
  await_member "$1"
  check_cluster
  gains+=" ${hex_ids[$1]}=$((before - sizes[$1]))"
  tell running
  say "Its file went from $(megabytes "$before") to $(megabytes "${sizes[$1]}"). Every voter is healthy."
  is_full "$1" || return 0
  # Members hold the same data, so if the first one had room, this one's own compaction was not over.
  (($1 == order[0])) || stop "${names[$1]} is still near the quota: it had not finished compacting." \
    'Wait a few minutes, then run this script again.'
  stop "Defrag will not help: live data in ${names[$1]} fills the quota, so the alarm stays." \
    'Delete keys and run this script again, or raise --quota-backend-bytes on every member.'
}

move_leader() {
  ((leader != $1)) || return 0
  wait_between
  go_ahead "Hand leadership from ${names[leader]} to ${names[$1]}?"
  ask "$leader" 10 move-leader "${hex_ids[$1]}" || stop "Leadership did not move: $(last_error)"
  report "Moved leadership to ${names[$1]}"
  leader=$1 term=''
  await_member "$1"
  check_cluster
}

disarm() {
  [[ -n $alarmed ]] || return 0
  # `alarm disarm` clears every alarm, so this check also makes sure that NOSPACE is the only one.
  go_ahead 'Disarm the NOSPACE alarm?'
  ask "$leader" 10 alarm disarm || stop "The alarm was not disarmed: $(last_error)"
  record disarm
  known_alarm=''
  report 'Disarmed NOSPACE'
  check_cluster
}

# An earlier run may have moved leadership, but only after it had finished every member before the leader.
resume() {
  local member
  if recorded disarm || [[ -d $spent_mark ]]; then known_alarm=''; fi
  [[ -n $successor ]] || return 0
  status_of "$successor"
  [[ $(number leader) == "${ids[successor]}" ]] || return 0
  for member in "${order[@]}"; do
    status_of "$member"
    ((member == leader)) || is_finished "$member" || return 0
  done
  leader=$successor
}

# It is a success only while the result still holds.
end_spent() {
  local member free
  mark_spent
  step_number=${#steps[@]}
  tell finished
  telling=''
  for member in "${order[@]}"; do
    free=$((sizes[member] - in_use[member]))
    ((free < 1000000 || free * 10 < sizes[member])) ||
      stop "The file of ${names[member]} has $(megabytes $free) free again, but this script is spent." "$plan_again"
  done
  say 'This script is spent: every member is finished. Nothing to do.'
  exit 0
}

main() {
  local step member remaining=''
  did='' in_flight='' just_paused='' alarmed='' term='' spent_mark='' telling='' gains='' step_number=-1 sizes=() in_use=()
  pause=30 snapshot=''
  read_options 'pause snapshot journal' "$@"
  [[ $pause =~ ^([0-9]{1,5})s?$ ]] || bad_usage '--pause takes whole seconds.'
  pause=$((10#${BASH_REMATCH[1]}))
  begin
  data_dir=$(setting "$data_dir_setting" "$data_dir")
  take_credentials
  find_etcdctl
  resume
  check_cluster
  for member in "${order[@]}"; do is_finished "$member" || remaining=1; done
  [[ -n $remaining$alarmed ]] || end_spent
  for step in "${steps[@]}"; do
    member=${step#*:} step_number=$((step_number + 1))
    case ${step%:*} in
      snapshot) take_snapshot "$member" ;;
      compact) compact "$member" ;;
      defrag) defrag "$member" ;;
      move-leader) move_leader "$member" ;;
      disarm) disarm ;;
    esac
  done
  mark_spent
  tell finished
  say "Finished. Done in this run:$did"
  say 'The snapshot holds every Secret. Move it to a safe place, or delete it.'
}

# On the last line, so that a script that was cut short in copying does nothing.
{ main "$@"; exit; }
