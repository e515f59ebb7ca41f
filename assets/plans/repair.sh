# shellcheck shell=bash disable=SC2034,SC2154 # The other parts and the plan set and use variables.
# Takes the plan's steps as they were printed. A check runs without a question.

usage() {
  say "Usage: bash SCRIPT [--yes] [--journal FILE]
  --yes       do not ask before each step
  --journal   where to note finished steps for the next run (default: in \$HOME)"
}

# stop REASON [WHAT IS SAFE NEXT]
stop() {
  local next=${2:-'Find the cause in the output above. Then run this script again: it goes on at this step.'}
  tell stopped "$1" "$next"
  printf '%s\n' "STOPPED: $1" "Safe next: $next" >&2
  exit 1
}

take_step() {
  say ''
  say "$(($1 + 1)) of ${#kinds[@]}. ${titles[$1]}"
  if [[ ${kinds[$1]} != check ]]; then
    [[ -n $yes ]] || say "${commands[$1]}"
    confirm 'Run it?'
  fi
  tell running
  check_expiry
  "$BASH" -o pipefail -c "${commands[$1]}" || stop "Step $(($1 + 1)) failed. ${titles[$1]}"
  record "step $1"
}

main() {
  local index changed=''
  spent_mark='' telling='' gains='' step_number=-1
  read_options journal "$@"
  begin
  if recorded "step $((${#kinds[@]} - 1))" || [[ -d $spent_mark ]]; then
    tell finished
    say 'This script is spent: every step is finished. Nothing to do.'
    exit 0
  fi
  for index in "${!kinds[@]}"; do
    [[ ${kinds[index]} == check || ${kinds[index]} == prepare ]] || ! recorded "step $index" || changed=1
  done
  for index in "${!kinds[@]}"; do
    [[ ${kinds[index]} == check ]] || step_number=$((step_number + 1))
    # While nothing has been changed, the plan's first checks must still hold.
    if [[ -z $changed ]] || ! recorded "step $index"; then take_step "$index"; fi
  done
  mark_spent
  tell finished
  say 'Finished. Run planeprobe check. The folders /var/lib/planeprobe-plan-* on the masters hold every Secret: delete them once the cluster is healthy.'
}

# On the last line, so that a script that was cut short in copying does nothing.
{ main "$@"; exit; }
