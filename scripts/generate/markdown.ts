export const code = (text: string): string => `\`${text}\``;

/** Text that was not written as Markdown. Its code spans stay. */
export const plain = (text: string): string =>
  text.replace(/(?<span>`[^`]*`)|[*<]/g, (found, span?: string) => span ?? `\\${found}`);

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '-'), ...rows].map(line).join('\n');
}
