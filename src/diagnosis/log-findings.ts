import { logPatterns } from '../core/log-patterns/table.ts';
import { quoted, type Sign } from '../core/log-signs.ts';
import type { Detection, Situation } from '../core/rule.ts';

const nearMs = 10 * 60_000;

function areNear({ periods: a = [] }: Sign, { periods: b = [] }: Sign): boolean {
  return !a[0] || !b[0] || a.some((x) => b.some((y) => x.from - y.to <= nearMs && y.from - x.to <= nearMs));
}

function filled(template: string, values: Record<string, string | undefined>): string {
  const fill = (text: string): string => text.replace(/\{\w+\}/g, (key) => values[key.slice(1, -1)] ?? '\0');
  return template.replace(/\[[^\]]*\]|\{\w+\}/g, (part) => {
    const text = fill(part.replace(/^\[|\]$/g, ''));
    return text.includes('\0') ? '' : text;
  });
}

/** What the log patterns report by themselves, in the table's order. */
export function logDetections({ evidence }: Situation): Detection[] {
  return evidence.each('log').flatMap(({ subject: host, value: { signs } = { signs: [] } }) => {
    const told = new Set<Sign>();
    return logPatterns.flatMap(({ name, finding: id, report }) =>
      signs.flatMap((sign): Detection[] => {
        if (sign.name !== name || !id || !report || told.has(sign)) return [];
        const { alongside, atLeast = 1, severity = 'warning' } = report;
        const others = signs.filter((other) => alongside?.includes(other.name) && areNear(sign, other));
        if (alongside && others.length === 0) return [];
        for (const other of others) told.add(other);
        const values = { host, ...sign.captures };
        return [
          {
            id,
            subject: sign.captures?.subject ?? host,
            severity: sign.count < atLeast ? 'info' : severity,
            proof: others.length === alongside?.length ? 'confirmed' : report.proof,
            summary: filled(report.summary, values),
            evidence: [sign, ...others].flatMap(quoted),
            next: filled(report.next, values),
          },
        ];
      }),
    );
  });
}
