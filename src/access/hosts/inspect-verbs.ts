import type { Verb } from './verb.ts';

const takers = String.raw`
cd /proc || exit
sample() {
  echo "sample $(cut -d ' ' -f 1 uptime)"
  cut -d ' ' -f 1-28 [0-9]*/stat 2>/dev/null
  grep -sHE '^(read|write)_bytes: [1-9]' [0-9]*/io
}
sample
sleep 1
sample
grep -sHE '^(0:|[0-9]+:name=systemd):/.' [0-9]*/cgroup
exit 0`;

/** Flags whose file every master must have alike. */
const sharedFiles = [
  'client-ca-file',
  'requestheader-client-ca-file',
  'etcd-cafile',
  'service-account-key-file',
  'encryption-provider-config',
  'authentication-config',
  'authorization-config',
  'admission-control-config-file',
  'audit-policy-file',
].join('|');

// Any account can name a process kube-apiserver, so only the files of one that this account owns are opened.
const flags = String.raw`
cd /proc || exit
for found in $(grep -slxE 'etcd|kube-apiserver|kube-controller|kube-scheduler' [0-9]*/comm); do
  pid=${'${found%/comm}'}
  echo "process $(cat "$found")"
  tr '\0' '\n' <"$pid/cmdline" | sed -n '2,$s/^/word /p' | cut -c 1-500
  [ -n "$(find "$pid" -maxdepth 0 -user "$(id -u)")" ] || continue
  tr '\0' '\n' <"$pid/cmdline" | sed -nE 's/^--(${sharedFiles})=(\/.*)/\1 \2/p' | while read -r flag file; do
    [ -f "$pid/root$file" ] && sum=$(sha256sum <"$pid/root$file") && echo "file $flag $(echo "$sum" | cut -c 1-8)"
  done
done 2>/dev/null
exit 0`;

export const inspectVerbs = {
  takers: {
    does: "While something is wrong: each process's name, cgroup, and use of CPU, memory and disks, over one second. No arguments",
    root: true,
    args: [],
    script: takers,
  },
  flags: {
    does:
      'The flags of etcd, the API server, the controller manager and the scheduler, and 8 digits of the ' +
      "SHA-256 of the API server's CA, public key and config files",
    root: true,
    args: [],
    script: flags,
  },
} satisfies Record<string, Verb>;
