# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# Reading the cluster. IDs are uint64, too large for bash's arithmetic, so they are compared as decimal text.

# ask MEMBER SECONDS ARGUMENT...: runs etcdctl against that one member. `answer` gets all that it printed.
ask() {
  answer=$("${etcdctl[@]}" "--endpoints=${endpoints[$1]}" "${connection[@]}" "--command-timeout=$2s" "${@:3}" \
    </dev/null 2>&1)
}

# The last line of the answer that is not a log entry, without what a terminal would obey.
last_error() {
  local line last=${answer##*$'\n'}
  while IFS= read -r line; do
    [[ -z $line || $line == '{'* || $line == '[]' || $line == Error:* && $last == Failed* ]] || last=$line
  done <<<"$answer"
  say "${last//[[:cntrl:]]/ }"
}

# etcdctl's JSON leaves out a number that is zero.
number() { if [[ $answer =~ \"$1\":([0-9]+) ]]; then say "${BASH_REMATCH[1]}"; else say 0; fi; }

read_through() { ask "$1" "${2:-5}" get planeprobe-check --consistency=l; }

# Leaves the member's status in `answer`, having made sure who gave it.
status_of() {
  ask "$1" 5 endpoint status --write-out=json || stop "${names[$1]} gives no status: $(last_error)"
  [[ $(number cluster_id) == "$cluster_id" ]] ||
    stop "${endpoints[$1]} answers with another cluster ID than the approved one." "$plan_again"
  [[ $(number member_id) == "${ids[$1]}" ]] ||
    stop "${endpoints[$1]} is no longer the member ${names[$1]}." "$plan_again"
  local before=${sizes[$1]:-0}
  sizes[$1]=$(number dbSize)
  in_use[$1]=$(number dbSizeInUse)
  # Whoever did that is likely to go on to the next member.
  ((sizes[$1] >= before)) || [[ $1 == "$just_paused" ]] ||
    stop "Something else has defragmented ${names[$1]} during this run." "$other_defrag"
}

# A cluster that is built again with the same names and URLs gets the same IDs, but counts from the start.
check_not_rebuilt() {
  (($(number raftTerm) >= position[0] && $(number raftIndex) >= position[1] && $(number revision) >= position[2])) ||
    stop 'The cluster is behind where it was at the approval: it was rebuilt or restored.' "$plan_again"
}

check_membership() {
  local line id='' listed=0
  ask "$leader" 5 member list --write-out=fields || stop "The members cannot be listed: $(last_error)"
  while IFS= read -r line; do
    case $line in
      '"ID" : '*) id=${line##* } ;;
      '"IsLearner" : '*)
        [[ " ${membership[*]} " == *" $id:${line##* } "* ]] || stop 'The membership has changed.' "$plan_again"
        listed=$((listed + 1))
        ;;
    esac
  done <<<"$answer"
  ((listed == ${#membership[@]})) || stop 'The membership has changed.' "$plan_again"
}

check_leader() {
  [[ $(number leader) == "${ids[leader]}" ]] ||
    stop "The leader has changed: ${names[$1]} no longer sees ${names[leader]} lead." "$plan_again"
  : "${term:=$(number raftTerm)}"
  [[ $(number raftTerm) == "$term" ]] || stop 'There was an election during this run.'
}

check_alarms() {
  local rest=$answer
  while [[ $rest =~ alarm:([A-Z]+)(.*) ]]; do
    [[ ${BASH_REMATCH[1]} == "$known_alarm" ]] || stop "A new alarm stands: ${BASH_REMATCH[1]}." "$plan_again"
    alarmed=1 rest=${BASH_REMATCH[2]}
  done
}

check_cluster() {
  local voter committed
  alarmed=''
  status_of "$leader"
  check_not_rebuilt
  check_leader "$leader"
  check_alarms
  committed=$(number raftIndex) revision=$(number revision)
  check_membership
  for voter in "${!ids[@]}"; do
    # Status answers even without quorum. Only a linearizable read shows that the member works.
    read_through "$voter" || stop "${names[voter]} fails a linearizable read: $(last_error)"
    status_of "$voter"
    check_leader "$voter"
    check_alarms
    (($(number raftAppliedIndex) >= committed)) || stop "${names[voter]} has not caught up with the leader."
  done
}

# A member answers no read while it defragments. check_cluster asks one after another and waits for each, so it can
# miss a defrag that began meanwhile. This asks all at the same moment, and waits only as long as a login may take.
check_none_paused() {
  local voter reads=() silent=''
  for voter in "${!ids[@]}"; do
    read_through "$voter" 2 &
    reads[voter]=$!
  done
  for voter in "${!ids[@]}"; do wait "${reads[voter]}" || silent=${names[voter]}; done
  [[ -z $silent ]] || stop "$silent answered no read within 2 s: something else may be defragmenting it." "$other_defrag"
}

# A member that has just paused has the writes of that time to apply.
await_member() {
  local deadline=$((SECONDS + 30))
  until read_through "$1"; do
    ((SECONDS < deadline)) || stop "${names[$1]} is not back 30 s after its defrag: $(last_error)"
    wait_seconds 1
  done
}
