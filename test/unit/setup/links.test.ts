import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked, type Token } from 'marked';
import { expect, test } from 'vitest';

const pagesIn = (folder: string) =>
  readdirSync(folder).flatMap((name) => (name.endsWith('.md') ? join(folder, name) : []));
const pages = ['README.md', 'CHANGELOG.md', ...pagesIn('docs'), ...pagesIn('playbooks')];

const parsed = new Map<string, Token[]>();

function tokensOf(page: string) {
  if (!parsed.has(page)) {
    const tokens: Token[] = [];
    void marked.walkTokens(marked.lexer(readFileSync(page, 'utf8')), (token) => void tokens.push(token));
    parsed.set(page, tokens);
  }
  return parsed.get(page)!;
}

const linksOf = (page: string): string[] =>
  tokensOf(page)
    .flatMap((token) => (token.type === 'link' || token.type === 'image' ? token.href : []))
    .filter((href) => !/^\w+:/.test(href));

const anchorsOf = (page: string): string[] =>
  tokensOf(page)
    .flatMap((token) => (token.type === 'heading' ? token.text : []))
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

function resolves(page: string, link: string) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
}

test.each(pages)('every link of %s leads somewhere', (page) => {
  expect(linksOf(page).filter((link) => !resolves(page, link))).toEqual([]);
});

test('the contents page lists every page of the manual', () => {
  const listed = linksOf('docs/README.md').map((link) => join('docs', link.split('#')[0]));
  expect(pagesIn('docs').filter((page) => !listed.includes(page))).toEqual(['docs/README.md']);
});

test('every page that a comment or a playbook names is there', () => {
  const named = ['alerts', 'deploy', 'playbooks', 'scripts', 'src']
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .flatMap(
      (file) => readFileSync(join(file.parentPath, file.name), 'utf8').match(/\bdocs\/[\w-]+\.md/g) ?? [],
    );
  expect(named).toContain('docs/alerts.md');
  expect(named.filter((page) => !existsSync(page))).toEqual([]);
});
