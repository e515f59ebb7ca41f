import { configError } from '../../core/containerd-config.ts';
import { redactQuote } from '../../core/redact.ts';
import { unquoted } from './match.ts';

const configErrorPattern = new RegExp(configError, 'i');

/** A kubelet that cannot start a container logs its arguments and environment, on one line or over several. */
function withoutContainerSpec(line: string): string {
  const start = line.search(/&[A-Za-z0-9.]{0,20}Container\{/);
  const end = line.lastIndexOf('} start failed');
  if (start < 0 && end < 0) return line;
  return `${line.slice(0, Math.max(0, start))}(spec left out)${end > start ? line.slice(end + 1) : ''}`;
}

/** Go puts the reason of an error last, so the middle is what can go. */
export function shortened(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const headLength = Math.floor(maxLength * 0.4);
  // Each part loses the word that the cut falls in, unless that word is long.
  const head = text.slice(0, headLength + 1).replace(/ \S{0,20}$|.$/, '');
  const tail = text.slice(headLength + 2 - maxLength).replace(/^\S{0,20} |^./, '');
  return `${head} … ${tail}`;
}

/** The line as evidence: without a config, a container's spec, the values of an SQL statement, or a credential. */
export function quote(whole: string, maxLength = 500): string {
  const line = withoutContainerSpec(whole).replace(/ : \[.*|\[\d+ \d+ \d+.*/s, '');
  const config = configErrorPattern.exec(line);
  const kept = config ? line.slice(0, config.index + config[0].length) : line;
  const text = unquoted(kept.replace(/\\[nt]/g, ' '))
    .replace(/:\/\/[^\s/@]{1,300}@/g, '://')
    .replace(/\s+/g, ' ')
    .trim();
  return shortened(redactQuote(text), maxLength);
}
