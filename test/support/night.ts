// What on-call does in a browser on the morning after. The loopback night and the kubeadm night share it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { timestamp } from '../../src/core/words.ts';
import type { ListedIncident } from '../../src/outputs/report/incidents.ts';
import { visit } from './browser.ts';

export function assertHolds(text: string | null, part: string): void {
  assert.ok(text?.includes(part), `"${part}" is not in: ${text}`);
}

/** Moves the charts' cursor to the step in which that title shows first, with the keyboard. */
export async function seek(page: Page, title: string): Promise<string> {
  await page.locator('#plot-readMs').press('Home');
  const read: string[] = [];
  for (;;) {
    const text = await page.locator('#reading').innerText();
    if (text.includes(title)) return text;
    assert.ok(!read.includes(text), `"${title}" is in no step`);
    read.push(text);
    await page.keyboard.press('ArrowRight');
  }
}

/** One click must save the incident and copy its summary. Gives the file's path. */
export async function exportIncident(
  browser: Browser,
  url: string,
  incident: ListedIncident,
  folder: string,
) {
  const permissions = ['clipboard-read', 'clipboard-write'];
  const { page } = await visit(browser, `${url}/incident?id=${incident.id}`, { permissions });
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Export' }).click(),
  ]);
  const file = join(folder, download.suggestedFilename());
  await download.saveAs(file);
  const summary = await page.evaluate<string>('navigator.clipboard.readText()');
  assertHolds(summary, `## ${incident.title}\n`);
  assert.match(summary, new RegExp(`Began:.* ${timestamp(incident.start)}\n`));
  await page.close();
  return file;
}

/** Opens an export with no network. It must tell the whole story, and hold the finding `cause` with its evidence. */
export async function openExport(
  browser: Browser,
  { file, title, cause }: { file: string; title: string; cause: string },
  viewport: { width: number; height: number },
) {
  assert.doesNotMatch(readFileSync(file, 'utf8'), /href="(?!#|https:|data:,)/);
  const { page, complaints } = await visit(browser, pathToFileURL(file).href, { offline: true, viewport });
  assert.equal(await page.locator('h1').innerText(), title);
  assert.match(await page.locator('#timeline').innerText(), /Began[^]*Ended/);
  assertHolds(await page.locator('#reading').innerText(), title);
  await seek(page, title);
  const finding = page.locator('#findings .finding[open]', { has: page.getByText(cause, { exact: true }) });
  const evidence = await finding.locator('li').allInnerTexts();
  assert.ok(evidence.length > 0, `no evidence of ${cause} is shown`);
  await page.locator('#incident').getByText('Playbook:').click();
  assertHolds(await page.locator('.appendix [open]').first().innerText(), 'What to do');
  assert.deepEqual(complaints, []);
  return { page, evidence: evidence.join('\n') };
}
