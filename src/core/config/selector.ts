import { z } from 'zod';

const labelAndOperator = String.raw`(?<label>[a-z_]\w*)\s*(?<operator>=~|!~|!=|=)`;
const labelValue = String.raw`"(?<double>(?:[^"\\]|\\.)*)"|'(?<single>(?:[^'\\]|\\.)*)'|(?<bare>[^\s,"'{}=~]+)`;
const matcher = new RegExp(String.raw`\s*${labelAndOperator}\s*(?:${labelValue})\s*(?:,|$)`, 'giy');

/** One label matcher of PromQL. Whatever the value holds, it stays a string. */
export function matching(label: string, value: string, operator = '='): string {
  return `${label}${operator}${JSON.stringify(value)}`;
}

/** Label matchers as in PromQL. The braces may be missing, and so may the quotes, which a shell takes away. */
export const selector = z
  .string()
  .max(2000)
  .transform((typed, context): string[] => {
    const text = typed.trim().replace(/^\{\s*(?<inner>.*?)\s*\}$/s, '$<inner>');
    const found = [...text.matchAll(matcher)];
    const whole = found.map(([part]) => part).join('') === text;
    if (!whole || found.length === 0 || found.some(({ groups }) => groups?.label === '__name__'))
      context.addIssue({ code: 'custom', message: 'expected label matchers such as cluster="prod"' });
    return found.map(({ groups: { label = '', operator, double, single, bare } = {} }) =>
      matching(
        label,
        bare ?? (double ?? single ?? '').replace(/\\(?<escaped>["'\\])/g, '$<escaped>'),
        operator,
      ),
    );
  });
