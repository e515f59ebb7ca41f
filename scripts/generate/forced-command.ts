import { quote } from 'shlex';
import { argument, framed } from '../../src/access/hosts/verb.ts';
import type { Verb } from '../../src/access/hosts/verb.ts';
import { verbs } from '../../src/access/hosts/verbs.ts';
import type { VerbName } from '../../src/access/hosts/verbs.ts';

const program = '/usr/local/sbin/planeprobe-host';
const table = Object.entries(verbs) as [VerbName, Verb][];

/** For each argument, the list in the host's `allowed` file that must hold it. */
const lists: Partial<Record<VerbName, string[]>> = {
  'disk-free': ['data_dirs'],
  'etcd-log-file': ['log_paths'],
  'last-log-file': ['log_paths'],
  'etcd-log-journal': ['log_units'],
  ping: ['ping_addresses'],
  'ping-large': ['ping_addresses'],
  'iperf-server': ['iperf_addresses', 'iperf_ports'],
  'iperf-client': ['iperf_addresses', 'iperf_ports'],
};

const openEnded: string[] = [argument.address, argument.path, argument.unit];

const functionOf = (name: string): string => `verb_${name.replaceAll('-', '_')}`;

function checksOf(name: VerbName, { args, root }: Verb): string[] {
  const perArgument = args.flatMap((pattern, index) => {
    const [value, list] = [`"$${index + 1}"`, lists[name]?.[index]];
    if (!list && openEnded.includes(pattern))
      throw new Error(`Argument ${index + 1} of ${name} needs a list`);
    return [
      `fits ${value} ${quote(pattern)}`,
      ...(list ? [`listed ${value} ${list}`] : []),
      ...(list === 'log_paths' ? [`stays_inside ${value}`] : []),
    ];
  });
  return [
    `[ $# = ${args.length} ] || refuse "wrong number of arguments"`,
    ...perArgument,
    root
      ? `[ -z "$elevate" ] || exec sudo -n ${program} ${name} "$@"`
      : `[ -z "$elevate$SUDO_USER" ] || refuse "${name} needs no root"`,
    `run ${functionOf(name)} "$@"`,
  ];
}

const preamble = String.raw`
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# Debian keeps sudo-rs here, under the name sudo.
PATH=$PATH:/usr/lib/cargo/bin
allowed=/etc/planeprobe-host/allowed
# planeprobe sends its own copy of the verb here, for ordinary accounts.
exec </dev/null

refuse() {
  echo "planeprobe-host: $1" >&2
  exit 126
}

run() {
${framed('"$@"')}}

plain() {
  case $1 in *[!0-9A-Za-z_./*@+:\ -]*) refuse "only planeprobe's verbs run here" ;; esac
}

fits() {
  plain "$1"
  printf '%s\n' "$1" | grep -qxE -e "$2" || refuse "an argument has the wrong form"
}

# The whole value must stand in the list, so the caller composes no path of its own.
listed() {
  grep -qxF -e "$2 $1" "$allowed" || refuse "$1 is not in the playbook's planeprobe_$2"
}

# Whoever may write to a log folder could plant a link there.
stays_inside() {
  for match in $1; do
    [ -e "$match" ] || continue
    real=$(readlink -f "$match") inside=
    while read -r list pattern; do
      # shellcheck disable=SC2254 # The pattern is meant to match.
      case "$list $real" in "log_paths "$pattern) inside=yes ;; esac
    done <"$allowed"
    [ -n "$inside" ] || refuse "$match links to a file outside the playbook's planeprobe_log_paths"
  done
}

# From sshd there is no argument, and the line is in the environment. From sudo, the checks run again.
elevate=
if [ $# = 0 ]; then
  line=$(printf '%s.' "$SSH_ORIGINAL_COMMAND" | tr -d "'")
  line=${'${line%.}'}
  plain "$line"
  case $line in 'sudo -n '*) elevate=yes line=${'${line#sudo -n }'} ;; esac
  case $line in 'sh -s -- '[a-z]*) ;; *) refuse "only planeprobe's verbs run here" ;; esac
  set -f
  # shellcheck disable=SC2086 # Split into words, none of which holds a space.
  set -- ${'${line#sh -s -- }'}
  set +f
fi
verb=$1
shift
`;

export function forcedCommand(notice: string): string {
  const bodies = table.map(
    ([name, { does, script }]) => `# ${does}.\n${functionOf(name)}() {\n${script.trim()}\n}\n`,
  );
  const cases = table.map(
    ([name, verb]) => `${name})\n${[...checksOf(name, verb), ';;'].map((line) => `  ${line}\n`).join('')}`,
  );
  return `#!/bin/sh
# ${notice}
# The forced command of planeprobe's SSH key: it runs the verbs below, and nothing else.
${preamble}
${bodies.join('\n')}
case $verb in
${cases.join('')}*) refuse "this host has no verb of that name" ;;
esac
`;
}

/**
 * A Jinja template. The program checks its own arguments: sudo-rs has no wildcards for them, and rejects a file
 * that names requiretty.
 */
export function sudoers(notice: string): string {
  return `# ${notice}
{% if 'sudo-rs' not in planeprobe_sudo_version.stdout ~ planeprobe_sudo_version.stderr %}
Defaults:{{ planeprobe_user }} !requiretty
{% endif %}
{{ planeprobe_user }} ALL=(root) NOPASSWD: ${program}
`;
}

/** For the security page. */
export function verbTable(): string {
  const rows = table.map(([name, { root, does }]) => {
    const confined = (lists[name] ?? []).map((list) => `\`planeprobe_${list}\``).join(', ');
    return `| \`${name}\` | ${root ? 'yes' : 'no'} | ${does} | ${confined} |\n`;
  });
  return `| Verb | Root | What it does or reads | Confined to |\n| - | - | - | - |\n${rows.join('')}`;
}
