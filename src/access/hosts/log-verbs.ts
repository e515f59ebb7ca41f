import { argument, type Verb } from './verb.ts';

/** Only lines that tell of trouble leave the host, whatever file or unit is named. */
const warnings = [
  'took too long',
  'slow fdatasync',
  'sync duration of',
  'heartbeat on time',
  'read index',
  'trace\\[|"msg":"trace"',
  'clock (drift|difference)',
  'backend quota|space exceeded|etcdserver: no space|NOSPACE',
  '(elected|changed|lost) leader',
  'starting (an )?etcd|etcd Version',
].join('|');

export const maxErrorLines = 200;

export const logVerbs = {
  'etcd-log-file': {
    does: "Reads the warnings among the new lines of etcd's log file, at most 2 MB a time",
    root: true,
    // The file's pattern, then the inode and the offset at which the last read ended: 0 for the first.
    args: [argument.path, argument.number, argument.number],
    script: String.raw`
# shellcheck disable=SC2012,SC2086 # The pattern is meant to expand, and holds no space.
file=$(ls -td $1 | head -n 1)
[ -n "$file" ] || exit 1
[ -r "$file" ] || { echo "$file: Permission denied" >&2; exit 1; }
state=$(stat -Lc '%i %s' "$file") || exit
inode=${'${state% *}'} size=${'${state#* }'} from=$3
part() {
  start=$2
  [ $(($3 - start)) -le 2000000 ] || start=$(($3 - 2000000))
  tail -c +$((start + 1)) "$1" | head -c $(($3 - start)) | grep -aE '${warnings}'
}
echo "$state"
[ "$2" != 0 ] || exit 0
if [ "$inode" != "$2" ]; then
  # Rotated or restarted: the file that was being read is still in the folder, under a like name.
  name=${'${1##*/}'}
  old=$(find "${'${file%/*}'}/" -maxdepth 1 -type f -name "${'${name%.log}'}*" -inum "$2" | head -n 1)
  if [ -n "$old" ]; then
    end=$(stat -c %s "$old")
    [ "$end" -le "$from" ] || part "$old" "$from" "$end"
  fi
  from=0
fi
[ "$from" -le "$size" ] || from=0
[ "$from" -eq "$size" ] || part "$file" "$from" "$size"
exit 0`,
  },

  'etcd-log-journal': {
    does: "Reads the warnings among a unit's journal lines since a given second, at most 5,000 lines",
    root: true,
    // The unit, then the host's time at which the last read ended: 0 for the first.
    args: [argument.unit, argument.number],
    script: String.raw`
last=$(journalctl -q -u "$1" -n 1 -o cat) || exit
[ -n "$last" ] || { echo "unit $1 not found in the journal, or this account may not read it" >&2; exit 1; }
now=$(date +%s)
echo "$now"
[ "$2" != 0 ] || exit 0
journalctl -q -u "$1" --since "@$2" --until "@$now" -n 5000 --utc -o short-iso-precise | grep -aE '${warnings}'
exit 0`,
  },

  'recent-errors': {
    does:
      'While something is wrong: the last 200 warnings and errors of etcd, the API server, the controller ' +
      "manager, the scheduler, k3s and the kernel: from the pod's log, the file to which the process writes, or the journal. " +
      "No request of etcd's",
    root: true,
    args: [],
    script: String.raw`
show() {
  lines=$(cat)
  [ -n "$lines" ] || return 1
  echo "log $1"
  # Only the time of the first line, which says how far back the log was read.
  printf '%s\n' "$lines" | head -n 1 | grep -aoE '^[0-9-]{10}T[0-9:.+Z-]+' | sed 's/^/from /'
  printf '%s\n' "$lines" | grep -aE "$2" | grep -avE '"request"|request "|request stats|Slow SQL|Container[{]' |
    tail -n ${maxErrorLines} | cut -c 1-1000 | sed 's/^/line /'
}
journal() { journalctl -q -b --utc -o short-iso-precise -n 2000 "$@" 2>/dev/null; }
errors='"level":"(warn|error|fatal|panic)"|level=(error|fatal)|(^| )[WEF][0-9]{4} [0-9:.]{15} |[0-9] [WEC] [|] |"err":'
echo "clock $(date +%s)"
for program in etcd kube-apiserver kube-controller-manager kube-scheduler k3s; do
  # shellcheck disable=SC2012 # The kubelet's names hold no space.
  file=$(ls -td /var/log/pods/kube-system_"$program"-*/"$program"/*.log "/var/log/$program.log" 2>/dev/null | head -n 1)
  name=$(printf %.15s "$program")
  # Else the file to which its one process writes, if a system account runs it.
  comm=$(grep -slx "$name" /proc/[0-9]*/comm)
  if [ -z "$file" ] && [ -f "$comm" ] && [ "$(stat -c %u "$comm")" -lt 1000 ]; then file=$(dirname "$comm")/fd/2; fi
  if [ -f "$file" ] && [ -r "$file" ]; then tail -n 2000 "$file"; else journal -u "$program"; fi | show "$program" "$errors"
done
journal -k -p warning | show kernel .
exit 0`,
  },
} satisfies Record<string, Verb>;
