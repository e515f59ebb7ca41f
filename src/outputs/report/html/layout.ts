import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { packagePath } from '../../../package-root.ts';
import { html, trusted } from './html.ts';
import type { Part } from './html.ts';

// A page is one response with its style and script inside, so the service and a saved file look the same.

const asset = (name: string): string => readFileSync(packagePath(`assets/${name}`), 'utf8');

const style = [
  'theme.css',
  'base.css',
  'parts.css',
  'report.css',
  'playbooks.css',
  'charts.css',
  'wide.css',
  'print.css',
]
  .map(asset)
  .join('');
const pageScript = asset('page.js');
const library = (path: string): string => readFileSync(createRequire(import.meta.url).resolve(path), 'utf8');
const refreshScript = `${library('idiomorph/dist/idiomorph.min.js')};\n${asset('refresh.js')}`;
const chartScript = `${library('uplot/dist/uPlot.iife.min.js')};\n${asset('charts.js')}`;
const chartStyle = library('uplot/dist/uPlot.min.css') + asset('incidents.css');

function hash(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

const policy = [
  "default-src 'none'",
  `style-src ${hash(style)} ${hash(chartStyle)}`,
  `script-src ${hash(pageScript)} ${hash(refreshScript)} ${hash(chartScript)}`,
  "connect-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'self'",
].join('; ');

/** The header of every page. Each page repeats it in a `meta` element, which cannot forbid framing. */
export const contentSecurityPolicy = `${policy}; frame-ancestors 'none'`;

export interface Link {
  text: string;
  href: string;
}

export interface Layout {
  title: string;
  /** The links in the top bar. */
  nav?: Link[];
  /** Stays in view above everything else. */
  banner?: Part;
  /** Makes the page fetch itself again. `ageMs` is how old its data is already. */
  refresh?: { everyMs: number; ageMs: number | null; stale: boolean };
  /** It shows history, or may after a refresh. */
  charts?: boolean;
  content: Part;
}

export function refreshMs(intervalMs: number): number {
  return Math.min(15_000, Math.max(1000, intervalMs));
}

export function layout({ title, nav = [], banner, refresh, charts, content }: Layout): string {
  const live = refresh && html`data-refresh-ms="${refresh.everyMs}" data-age-ms="${refresh.ageMs}"`;
  const lost = html`<p class="banner critical" id="lost" role="alert" hidden>
    <strong>Not updating.</strong> planeprobe does not answer, so the cluster may have changed since this was
    loaded.
  </p>`;
  return String(
    html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta http-equiv="Content-Security-Policy" content="${policy}" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <meta name="color-scheme" content="light dark" />
          <title>${title} · planeprobe</title>
          <link rel="icon" href="data:," />
          ${trusted(`<style>${style}</style>`)} ${charts && trusted(`<style>${chartStyle}</style>`)}
        </head>
        <body>
          <div id="page" class="${refresh?.stale && 'stale'}" ${live}>
            <aside class="banners" aria-label="Notices">${banner}${refresh && lost}</aside>
            <header class="top">
              <strong>planeprobe</strong>
              ${refresh && html`<span id="age" class="note"></span>`}
              ${nav.length > 0 && html`<nav aria-label="Pages">${nav.map(({ text, href }) => html`<a href="${href}">${text}</a>`)}</nav>`}
            </header>
            <main>${content}</main>
          </div>
          ${refresh && html`<noscript><p class="banner unknown">Without JavaScript this page does not refresh. Reload it.</p></noscript>`}
          ${trusted(`<script type="module">${pageScript}</script>`)}
          ${charts && trusted(`<script type="module">${chartScript}</script>`)}
          ${refresh && trusted(`<script type="module">${refreshScript}</script>`)}
        </body>
      </html>`,
  );
}
