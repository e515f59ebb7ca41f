# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# The steps. Members are numbered by their place in `ids`.

plan_again='Run planeprobe check, then make and approve a new plan.'

# stop REASON [WHAT IS SAFE NEXT]
stop() {
  local next=${2:-'Find the cause with planeprobe check. Then run this script again: it skips finished members.'}
  local member finished='' left=''
  for member in "${order[@]}"; do
    if is_finished "$member"; then finished+=", ${names[member]}"; else left+=", ${names[member]}"; fi
    # An earlier run started it, and it has not answered this one.
    if [[ -z ${sizes[member]-} ]] && recorded "start ${ids[member]}" && ! is_finished "$member"; then
      in_flight=$member
    fi
  done
  if [[ -n $in_flight ]]; then
    next="${names[in_flight]} may still be defragmenting: etcd carries on without etcdctl. Do not restart it, \
repeat its defrag or start another. Wait until it answers reads. $next"
  fi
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
  ! is_full "$1" && { recorded "defrag ${ids[$1]}" || ((${sizes[$1]:-planned_sizes[$1]} < planned_sizes[$1])); }
}

check_expiry() {
  clock
  ((now < expires_at)) || stop "The approval expired at $expires_text." "$plan_again"
}

# The operator may take long to answer, so the checks come after the question.
go_ahead() {
  local reply
  if [[ -z $yes ]]; then
    printf '%s [y/N] ' "$1"
    read -r reply || [[ -n $reply ]] || stop 'Nobody answered.' 'Run the script from a file in a terminal, or pass --yes.'
    [[ ${reply,,} =~ ^[[:space:]]*y(es)?[[:space:]]*$ ]] ||
      stop 'You did not say yes.' 'Run this script again when ready: it skips finished members.'
  fi
  check_expiry
  check_cluster
}

# etcdctl 3.6 prints its help and exits 0 here, so only the figures count.
verifies() {
  answer=$("$@" snapshot status "$snapshot" --write-out=json </dev/null 2>&1) && (($(number totalSize) > 0))
}

# A snapshot that fills etcd's disk would be an outage of its own. Without df this goes unchecked.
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
  local folder=$PWD place
  [[ -z $in_container ]] || folder=${data_dir:-/var/lib/etcd}
  clock
  [[ -z $snapshot || ! -d $snapshot ]] || snapshot=${snapshot%/}/
  [[ -n $snapshot && $snapshot != */ ]] || snapshot+=planeprobe-$cluster-$now.db
  [[ $snapshot == /* ]] || snapshot=$folder/$snapshot
  # etcdctl would replace it, and the earlier one may be the only backup from before the trouble.
  if [[ -s $snapshot ]] || recorded "snapshot $snapshot"; then snapshot+=.$now; fi
  check_room "$1"
  say "Saving a snapshot from ${names[$1]} to $snapshot"
  ask "$1" "${timeouts[$1]}" snapshot save "$snapshot" || stop "The snapshot failed: $(complaint)"
  record "snapshot $snapshot"
  verifies "${etcdutl[@]}" || verifies etcdutl || verifies "${etcdctl[@]}" ||
    stop "Neither etcdutl nor etcdctl could verify $snapshot: $(complaint)" \
      'From etcd 3.6 only etcdutl can: name it in ETCDUTL. If it is there, the snapshot is damaged.'
  if [[ -s $snapshot ]]; then
    place="on $HOSTNAME at $snapshot"
  elif [[ -n $data_dir && $snapshot == "$data_dir"/* ]]; then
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
    stop "The compaction failed: $(complaint)"
  report "Compacted to revision $revision"
}

wait_between() {
  [[ -n $just_paused ]] || return 0
  say "Waiting $pause s."
  rest "$pause"
  just_paused=''
}

defrag() {
  local before started
  if ! is_finished "$1"; then
    wait_between
    ! recorded "start ${ids[$1]}" || say "An earlier run started on ${names[$1]}, and it is not finished."
    go_ahead "Defragment ${names[$1]}? ${impacts[$1]}"
  fi
  # Asked again, since the checks have read its size anew.
  if is_finished "$1"; then
    say "Skipping ${names[$1]}: already finished."
    return 0
  fi
  before=${sizes[$1]} started=$SECONDS
  record "start ${ids[$1]}"
  say "Defragmenting ${names[$1]} at ${endpoints[$1]}"
  in_flight=$1
  ask "$1" "${timeouts[$1]}" defrag || stop "The defrag of ${names[$1]} failed or timed out: $(complaint)"
  in_flight='' just_paused=1
  record "defrag ${ids[$1]}"
  report "Defragmented ${names[$1]} in about $((SECONDS - started)) s"
  await_member "$1"
  check_cluster
  say "Its file went from $(megabytes "$before") to $(megabytes "${sizes[$1]}"). Every voter is well."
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
  ask "$leader" 10 move-leader "${hex_ids[$1]}" || stop "Leadership did not move: $(complaint)"
  report "Moved leadership to ${names[$1]}"
  leader=$1 term=''
  await_member "$1"
  check_cluster
}

disarm() {
  [[ -n $alarmed ]] || return 0
  # `alarm disarm` clears every alarm, so this check also makes sure that NOSPACE is the only one.
  go_ahead 'Disarm the NOSPACE alarm?'
  ask "$leader" 10 alarm disarm || stop "The alarm was not disarmed: $(complaint)"
  record disarm
  known_alarm=''
  report 'Disarmed NOSPACE'
  check_cluster
}

# An earlier run may have moved leadership, but only after it had finished every member before the leader.
resume() {
  local member
  ! recorded disarm || known_alarm=''
  [[ -n $heir ]] || return 0
  status_of "$heir"
  [[ $(number leader) == "${ids[heir]}" ]] || return 0
  for member in "${order[@]}"; do
    status_of "$member"
    ((member == leader)) || is_finished "$member" || return 0
  done
  leader=$heir
}

main() {
  local step member remaining=''
  did='' in_flight='' just_paused='' alarmed='' term='' sizes=() in_use=()
  read_options "$@"
  trap 'stop "Interrupted."' INT TERM HUP
  say "Plan $plan_id for $cluster, approved by $approved_by, valid until $expires_text."
  check_expiry
  open_journal
  take_credentials
  find_etcdctl
  resume
  check_cluster
  for member in "${order[@]}"; do is_finished "$member" || remaining=1; done
  if [[ -z $remaining$alarmed ]]; then
    say 'Every member is already finished. Nothing to do.'
    return 0
  fi
  for step in "${steps[@]}"; do
    member=${step#*:}
    case ${step%:*} in
      snapshot) take_snapshot "$member" ;;
      compact) compact "$member" ;;
      defrag) defrag "$member" ;;
      move-leader) move_leader "$member" ;;
      disarm) disarm ;;
    esac
  done
  say "Finished. Done in this run:$did"
  say 'The snapshot holds every Secret. Move it to a safe place, or delete it.'
}

# On the last line, so that a script that was cut short in copying does nothing.
{ main "$@"; exit; }
