import { argument, type Verb } from './verb.ts';

// With hidepid, an ordinary account sees only its own processes. Only root sees another's environment.
const processes = String.raw`
if [ -r 1/environ ]; then echo sees:all; elif [ ! -r 1/comm ]; then echo sees:own; fi
for found in $(grep -slxE 'etcd|kube-apiserver|k3s-server' [0-9]*/comm); do
  pid=${'${found%/comm}'}
  grep -sH '' "$pid/comm" "$pid/stat" "$pid"/task/*/schedstat
  grep -sHE '^(VmRSS|RssAnon|RssFile):|/etcd(-events)?[.]service$' "$pid/status" "$pid/cgroup"
  tr '\0' ' ' <"$pid/cmdline" |
    grep -oHE --label="$pid/flag" -e '--(name|data-dir|bind-address|etcd-compaction-interval)[= ][^ ]+'
  # A CPU quota may be set on its own cgroup, or on any above it.
  while IFS=: read -r _ names group; do
    case ,$names, in ,,) top=/sys/fs/cgroup ;; *,cpu,*) top=/sys/fs/cgroup/cpu ;; *) continue ;; esac
    set --
    while :; do
      at=$top${'${group%/}'}
      echo "$pid/cpu-group:$at"
      set -- "$@" "$at/cpu.max" "$at/cpu.cfs_quota_us" "$at/cpu.cfs_period_us" "$at/cpu.stat"
      case $group in /?*) group=${'${group%/*}'} ;; *) break ;; esac
    done
    grep -sHE '^([0-9]|nr_periods|nr_throttled)' "$@"
  done 2>/dev/null <"$pid/cgroup"
  [ -r "$pid/environ" ] && tr '\0' '\n' <"$pid/environ" | grep -HE --label="$pid/env" '^ETCD_(NAME|DATA_DIR)='
done
exit 0`;

// Written for few forks, since they run on every master in every round.
export const masterVerbs = {
  vitals: {
    does: 'Reads the clock, the host name, and the kernel’s figures of the host, etcd and the API server, with their CPU quotas',
    root: false,
    args: [],
    script: String.raw`
echo "clock:$(date +%s.%N)"
cd /proc || exit
grep -sH '' sys/kernel/hostname pressure/memory pressure/cpu pressure/io sys/net/netfilter/nf_conntrack_count sys/net/netfilter/nf_conntrack_max
grep -sHE '^(MemTotal:|MemAvailable:|oom_kill |pgmajfault |cpu[0-9]* |btime |Tcp(Ext)?: )' meminfo vmstat stat net/snmp net/netstat${processes}`,
  },

  processes: {
    does:
      'Reads those figures of etcd and the API server where only root can tell the processes. Of a ' +
      "process's environment, only ETCD_NAME and ETCD_DATA_DIR",
    root: true,
    args: [],
    script: `
cd /proc || exit
grep -sH '^btime ' stat${processes}`,
  },

  'disk-free': {
    does: "Reads the free space under etcd's data folder",
    root: true,
    args: [argument.path],
    script: 'exec df -Pk "$1"',
  },

  ping: {
    does: 'Pings another master or a node, at most 999 times',
    root: false,
    args: [argument.address, '[0-9]{1,3}', String.raw`0\.(02|2)`],
    script: 'exec ping -n -q -W 1 -c "$2" -i "$3" "$1"',
  },

  'ping-large': {
    does: "Pings another master six times, with packets as large as those of etcd's connections to it",
    root: false,
    args: [argument.address, argument.port],
    // TCP's own size allows for a clamped MSS. Its header, with timestamps, is 24 bytes longer than ICMP's.
    script: String.raw`
to=$1
case $1 in *:*) to="[$1]" ;; esac
sockets=$(ss -tin state established "( sport = :$2 or dport = :$2 ) and dst $to") || exit
segment=$(printf '%s\n' "$sockets" | sed -nE 's/.* mss:([0-9]+) .*/\1/p' | sort -n | tail -n 1)
[ -n "$segment" ] || exit 0
[ "$segment" -le 8948 ] || segment=8948
echo "segment $segment"
exec ping -n -q -W 1 -c 6 -i 0.2 -s $((segment + 24)) "$1"`,
  },

  'peer-sockets': {
    does: "Reads the TCP statistics of the connections on etcd's peer port",
    root: false,
    args: [argument.port],
    script: 'exec ss -tin state established state syn-sent "( sport = :$1 or dport = :$1 )"',
  },

  'iperf-server': {
    does: 'Runs iperf3 for one client, for at most 25 seconds',
    root: false,
    args: [argument.address, argument.port, '([1-9]|1[0-9]|2[0-5])'],
    script: 'exec timeout "$3" iperf3 --server --one-off --bind "$1" --port "$2"',
  },

  'iperf-client': {
    does: 'Sends to another master with iperf3, for at most 10 seconds',
    root: false,
    args: [argument.address, argument.port, '([1-9]|10)'],
    script:
      'exec timeout "$(($3 + 4))" iperf3 --json --connect-timeout 2000 --client "$1" --port "$2" --time "$3"',
  },
} satisfies Record<string, Verb>;
