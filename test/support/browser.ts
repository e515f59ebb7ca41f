import axe from 'axe-core';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { program } from '../lab/index.ts';

export function launchBrowser(): Promise<Browser> {
  const quiet = ['background-networking', 'component-update', 'sync', 'quic', 'gpu'];
  const args = ['--no-first-run', ...quiet.map((feature) => `--disable-${feature}`)];
  return chromium.launch({ executablePath: program('chromium'), args });
}

export const phone = { width: 390, height: 844 };
export const desk = { width: 1280, height: 800 };

/** `complaints` gathers console errors, exceptions, dialogs, and requests for anything but the page itself. */
export async function visit(browser: Browser, url: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: phone, ...options });
  page.setDefaultTimeout(60_000);
  const complaints: string[] = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('dialog', (dialog) => {
    complaints.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on('request', (sent) => sent.url() === url.split('#')[0] || complaints.push(`request: ${sent.url()}`));
  const response = await page.goto(url);
  return { page, complaints, headers: response!.headers() };
}

/** Sideways scroll and serious accessibility faults, with every fold open. */
export async function flaws(page: Page): Promise<string[]> {
  await page.evaluate(`for (const fold of document.querySelectorAll('details')) fold.open = true`);
  const overflow = await page.evaluate<number>('document.documentElement.scrollWidth - innerWidth');
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ['violations'] })`);
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  return [
    ...(overflow > 0 ? [`scrolls sideways by ${overflow} px`] : []),
    ...serious.map(({ id, nodes }) => `${id}: ${nodes[0]!.html} ${nodes[0]!.failureSummary}`),
  ];
}
