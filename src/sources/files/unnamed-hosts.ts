import type { ClusterReport } from '../../core/report.ts';

/** The subjects that are the name of a file, or of a line in one. A file named `master-1` is likely that host's. */
function standIns({ findings, outcomes, inputs = [] }: ClusterReport): string[] {
  const subjects = new Set([...findings, ...outcomes].map(({ subject }) => subject));
  for (const host of findings.flatMap(({ hosts }) => hosts)) subjects.add(host);
  const isFile = (subject: string): boolean => {
    const name = subject.replace(/:\d+$/, '');
    if (!/^stdin$|\/|\.(?:log|txt|out|json|ya?ml|md)\b/.test(name)) return false;
    // The name of a rotated log stands without its number.
    return inputs.some(({ file }) => `/${file}`.includes(`/${name}`));
  };
  return [...subjects].filter(isFile).sort((a, b) => b.length - a.length);
}

/**
 * What names no host has its file's name as its subject. In a sentence that would read as a host's name, so
 * "on etcd.log" becomes "on the host of etcd.log".
 */
export function withUnnamedHosts(report: ClusterReport): ClusterReport {
  const names = standIns(report).map((name) => name.replace(/[\\.()[\]{}*+?|^$]/g, '\\$&'));
  if (names.length === 0) return report;
  const mention = new RegExp(
    String.raw`(?<before>^|[.:,] |\b(?:etcd member|audit log of|[Oo]n|through|of|and|also|Likewise) )(?<name>${names.join('|')})(?![\w/-]|[.:]\w)`,
    'g',
  );
  const phrase = (_: string, before: string, name: string): string => {
    if (before === 'audit log of ') return `audit log ${name}`;
    if (before === 'etcd member ') return `etcd on the host of ${name}`;
    return `${before}${before === '' || before === '. ' ? 'The' : 'the'} host of ${name}`;
  };
  const reword = (text: string): string => text.replace(mention, phrase);
  return {
    ...report,
    headline: reword(report.headline),
    findings: report.findings.map((it) => ({ ...it, summary: reword(it.summary), next: reword(it.next) })),
    outcomes: report.outcomes.map((it) => ({ ...it, detail: reword(it.detail) })),
  };
}
