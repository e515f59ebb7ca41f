const mentions = [
  /^etcd-(?<host>[a-z\d][a-z\d.-]*)$/,
  /\b(?:logs|exec|stern|top)\b.{0,200}? (?:pods?\/)?etcd-(?<host>[a-z\d][a-z\d.-]*)(?: |$)/,
  /\bkube-system_etcd-(?<host>[a-z\d.-]+)_/,
  /\betcd-(?<host>[a-z\d.-]+)_kube-system_/,
];

/** The node of the etcd static pod that a pod's name, a kubectl command or the path of a pod's log names. */
export function etcdPodHost(text: string | null): string | undefined {
  const found = mentions.map((pattern) => pattern.exec(text?.slice(0, 1000) ?? '')).find(Boolean);
  const host = found?.groups?.host;
  // A saved file, or a StatefulSet's pod.
  return /\.(?:log|txt|out|json)\b|^\d+$/.test(host ?? '') ? undefined : host;
}
