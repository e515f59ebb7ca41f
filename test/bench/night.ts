// The morning after a night on the kubeadm lab: is the list of incidents true, and does each export hold its evidence?
// The exports, the list and screenshots of them stay in .cache/night.
import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Browser } from 'playwright-core';
import { timestamp } from '../../src/core/words.ts';
import { extentWords } from '../../src/outputs/report/incident-extent.ts';
import type { ListedIncident } from '../../src/outputs/report/incidents.ts';
import { type KubeadmLab } from '../lab/index.ts';
import { underWrites } from '../live/kubeadm/planned-work.ts';
import { desk, flaws, launchBrowser, phone, visit } from '../support/browser.ts';
import { assertHolds, exportIncident, openExport } from '../support/night.ts';
import type { Row } from './benchmark.ts';
import { Night, roundMs, type Bounds, type Happening } from './night-script.ts';

const folder = resolve('.cache/night');
const viewports = Object.entries({ desk, phone });

async function rowOf(what: string, goal: string, measure: () => string | Promise<string>): Promise<Row> {
  try {
    return { what, goal, measured: await measure(), met: true };
  } catch (error) {
    return { what, goal, measured: String(error).replace(/\s+/g, ' ').slice(0, 600), met: false };
  }
}

const timeOf = (iso: string | null | undefined, unknown: number) => (iso ? Date.parse(iso) : unknown);

/** By how much the listed time is too late, or too early if negative. */
function errorMs([listedFrom, listedTo]: Bounds, [from, to]: Bounds): number {
  return Math.max(0, listedFrom - to) + Math.min(0, listedTo - from);
}

function isOf(incident: ListedIncident, { cause, began, ended }: Happening): boolean {
  const overlaps = Date.parse(incident.start) <= ended[1] && timeOf(incident.end, Infinity) >= began[0];
  return overlaps && cause === (incident.maintenance ? 'master-in-maintenance' : incident.cause?.id);
}

function judged(happening: Happening, own: ListedIncident[]): string {
  assert.equal(own.length, 1, `${own.length} incidents are named after ${happening.cause}`);
  const [incident] = own;
  const { title, start, earliestStart, end, latestEnd, worstAt, state } = incident;
  const errors = [
    errorMs([timeOf(earliestStart, -Infinity), Date.parse(start)], happening.began),
    errorMs([timeOf(end, Infinity), timeOf(latestEnd, Infinity)], happening.ended),
  ];
  const measured = `${title}, ${extentWords(incident)}; start and end off by ${errors.map((ms) => (ms / 1000).toFixed(1)).join(' and ')} s`;
  assertHolds(title, happening.subject ?? '');
  assert.ok(state === 'over' && errors.every((ms) => Math.abs(ms) <= roundMs), measured);
  const worst = Date.parse(worstAt);
  assert.ok(
    worst >= happening.began[0] && worst <= happening.ended[1] + roundMs,
    `its worst round is ${worstAt}`,
  );
  return measured;
}

async function listIsShown(browser: Browser, url: string, incidents: ListedIncident[]): Promise<string> {
  for (const [name, viewport] of viewports) {
    const { page, complaints } = await visit(browser, `${url}/report`, { viewport });
    await page.screenshot({ path: join(folder, `report-${name}.png`) });
    await page.locator('#incidents').screenshot({ path: join(folder, `list-${name}.png`) });
    await page.locator('#history').screenshot({ path: join(folder, `charts-${name}.png`) });
    for (const incident of incidents) {
      const line = await page.locator(`#incident-${incident.id}`).textContent();
      const unseen = incident.earliestStart === incident.start ? '' : 'began by ';
      for (const part of [incident.title, unseen + timestamp(incident.start), extentWords(incident)])
        assertHolds(line, part);
    }
    assert.deepEqual([...(await flaws(page)), ...complaints], []);
    await page.close();
  }
  return `${incidents.length} incidents, as in /incidents.json`;
}

async function exportHolds(browser: Browser, url: string, incident: ListedIncident, happening: Happening) {
  const { cause } = happening;
  const file = await exportIncident(browser, url, incident, folder);
  let firstLine = '';
  for (const [name, viewport] of viewports) {
    const { page, evidence } = await openExport(browser, { file, title: incident.title, cause }, viewport);
    await page.reload();
    await page.screenshot({ path: join(folder, `${cause}-${name}.png`), fullPage: true });
    await page.close();
    assert.match(evidence, happening.evidence);
    firstLine = evidence.split('\n').find((line) => happening.evidence.test(line))!;
  }
  return firstLine;
}

async function morning(script: Night, browser: Browser): Promise<Row[]> {
  const { url, happenings } = script;
  const incidents = await script.incidents();
  writeFileSync(join(folder, 'night.json'), JSON.stringify({ happenings, incidents }, null, 2));
  const rows: Row[] = [];
  const scripted: ListedIncident[] = [];
  for (const happening of happenings) {
    const own = incidents.filter((incident) => isOf(incident, happening));
    scripted.push(...own);
    const goal = `one incident, true to ${roundMs / 1000} s or with bounds`;
    rows.push(await rowOf(happening.what, goal, () => judged(happening, own)));
    if (own.length === 0) continue;
    const exported = () => exportHolds(browser, url, own[0], happening);
    rows.push(await rowOf('its export, at both widths', 'the evidence of its cause', exported));
  }
  // Earlier work on the lab may have left a finding. Its incident must be over before the second fault.
  const isFromBefore = ({ earliestStart, end }: ListedIncident) =>
    earliestStart === null && timeOf(end, Infinity) < (happenings[1]?.began[0] ?? 0);
  const others = incidents.filter((incident) => !scripted.includes(incident) && !isFromBefore(incident));
  const titles = others.map(({ title, start }) => `${title} at ${timestamp(start)}`).join('; ');
  return [
    ...rows,
    { what: 'Other incidents', goal: 'none', measured: titles || 'none', met: others.length === 0 },
    await rowOf('The list, at both widths', 'the same, and no flaw', () =>
      listIsShown(browser, url, scripted),
    ),
  ];
}

/** A night that breaks off is still judged, as far as it got. */
async function rowsOf(lab: KubeadmLab): Promise<Row[]> {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const script = await Night.start(lab);
  const played = await rowOf('The night, under steady writes', 'no write lost', () =>
    underWrites(lab, () => script.play()),
  );
  const browser = await launchBrowser();
  try {
    return [played, ...(await morning(script, browser))];
  } catch (error) {
    return [played, { what: 'The morning', goal: 'the list', measured: String(error), met: false }];
  } finally {
    await browser.close();
    writeFileSync(join(folder, 'serve.log'), await script.stop());
  }
}

/** On a running lab, which it leaves healthy. It throws unless every goal is met. */
export async function night(lab: KubeadmLab): Promise<string> {
  const rows = await rowsOf(lab);
  const lines = (some: Row[]) =>
    some.map(({ what, measured, met }) => `${met ? '' : 'MISSED '}${what}: ${measured}`);
  console.error(lines(rows).join('\n'));
  const missed = rows.filter(({ met }) => !met);
  if (missed.length > 0) throw new Error(lines(missed).join('; '));
  return 'four incidents, each true and with its evidence, and no other';
}
