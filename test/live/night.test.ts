import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bytes } from '../../src/core/format.ts';
import { timestamp } from '../../src/core/words.ts';
import { faults, needs, startLab, waitFor, type Lab } from '../lab/index.ts';
import { desk, flaws, launchBrowser, phone, visit } from '../support/browser.ts';
import { cli, despiteLoad } from '../support/cli.ts';
import { exportIncident, openExport, seek } from '../support/night.ts';
import { clusterOf, Served } from '../support/served.ts';

describe.runIf(needs('lab', 'chromium'))(
  'the morning after a night of three faults and a stop of planeprobe',
  () => {
    let lab: Lab;
    let browser: Browser;
    let served: Served;
    let dead: string;
    let survivor: string;
    let fullBytes: number;
    /** Opened while quorum was lost, and left open. */
    let watching: Awaited<ReturnType<typeof visit>>;
    /** For each fault, the times between which it began, and those between which it ended. */
    const script: Record<string, { began: number[]; ended?: number[] }> = {};
    const ids = ['etcd-alarm', 'etcd-member-down', 'etcd-no-quorum'];

    const incidents = async () => JSON.parse(await served.text('/incidents.json')).incidents;
    // A stall of the machine may make an incident of its own, before or after the night.
    const scripted = async (id: string) =>
      (await incidents()).filter(
        ({ cause, start, end }) =>
          cause?.id === id &&
          Date.parse(start) <= script[id].ended![1] &&
          Date.parse(end) >= script[id].began[0],
      );

    async function timed(id: string, present: boolean, change: () => Promise<unknown>) {
      const from = Date.now();
      await change();
      const shows = ({ findings }) =>
        findings.some((it) => it.id === id && (it.cleanRounds === 0 || it.unmeasured));
      const report = await waitFor(async () => {
        const report = await served.report();
        return shows(report) === present && report;
      });
      script[id] = { ...script[id], [present ? 'began' : 'ended']: [from, Date.parse(report.observedAt)] };
      return report;
    }

    async function fault(id: string, cause: () => Promise<() => Promise<unknown>>) {
      let undo: () => Promise<unknown>;
      const report = await timed(id, true, async () => (undo = await cause()));
      return { report, end: () => timed(id, false, undo) };
    }

    const calm = () => waitFor(async () => (await incidents()).every(({ state }) => state === 'over'));

    beforeAll(async () => {
      [lab, browser] = await Promise.all([
        startLab({ etcdFlags: ['--quota-backend-bytes=16777216'] }),
        launchBrowser(),
      ]);
      served = await new Served(lab, {
        clusters: [clusterOf(lab, { timeout: '3s', thresholds: despiteLoad })],
      }).start();
      await served.after(2);

      // A member dies while the database is full: two faults at once, and neither is the other's cause.
      const full = await fault('etcd-alarm', () => faults.noSpace(lab));
      const [follower] = await lab.followers();
      dead = follower.name;
      const killed = await fault('etcd-member-down', () => faults.killedMember(follower));
      fullBytes = Math.max(...killed.report.members.map(({ dbSizeBytes }) => dbSizeBytes));
      await killed.end();
      await full.end();
      await calm();

      // Quorum is lost while planeprobe is stopped.
      await served.daemon.kill('SIGTERM');
      const lost = await fault('etcd-no-quorum', async () => {
        const leader = await lab.leader();
        survivor = leader.name;
        const undo = await faults.lostQuorum(lab, leader);
        await served.start();
        return undo;
      });
      const { id } = await waitFor(async () =>
        (await incidents()).find(({ cause }) => cause?.id === 'etcd-no-quorum'),
      );
      watching = await visit(browser, `${served.url}/incident?id=${id}`);
      await watching.page.getByText('not yet', { exact: true }).waitFor();
      await lost.end();
      await calm();
    }, 300_000);
    afterAll(async () => {
      await browser?.close();
      await lab?.stop();
    });

    test.each(ids)('%s is one incident, with its start and its end', async (id) => {
      const [incident, ...others] = await scripted(id);
      expect(incident, JSON.stringify(await incidents())).toBeDefined();
      expect(others).toEqual([]);
      const { began, ended } = script[id];
      expect(Date.parse(incident.start)).toBeGreaterThanOrEqual(began[0]);
      expect(Date.parse(incident.start)).toBeLessThanOrEqual(began[1]);
      expect(Date.parse(incident.end)).toBeGreaterThanOrEqual(ended![0]);
      const [own] = incident.timeline.filter(
        ({ kind, text }) => kind === 'ended' && incident.title.startsWith(text),
      );
      expect(Date.parse(own.at)).toBeLessThanOrEqual(ended![1]);
      expect(Date.parse(incident.end)).toBeGreaterThanOrEqual(Date.parse(own.at));
      expect(Date.parse(incident.worstAt)).toBeLessThan(Date.parse(own.at));

      const opened = await served.recall(encodeURIComponent(timestamp(incident.start)));
      expect(timestamp(opened.observedAt)).toBe(timestamp(incident.start));
      expect(opened.status).not.toBe('ok');
    });

    test('what began during the stop has bounds and a gap, and the others are exact', async () => {
      const [incident] = await scripted('etcd-no-quorum');
      const [from] = script['etcd-no-quorum'].began;
      expect(incident.atLeast).toBe(true);
      expect(Date.parse(incident.earliestStart)).toBeLessThanOrEqual(from);
      expect(incident.timeline).toContainEqual(
        expect.objectContaining({ kind: 'unseen', at: incident.earliestStart }),
      );
      const [exact] = await scripted('etcd-member-down');
      expect(exact).toMatchObject({ atLeast: false, earliestStart: exact.start, latestEnd: exact.end });
      expect(exact.timeline.filter(({ at }) => Date.parse(at) >= from)).toEqual([]);
    });

    test('the page of an ongoing incident follows it to its end, and then stands still', async () => {
      const { page, complaints } = watching;
      await page.locator('#page:not([data-refresh-ms])').waitFor();
      expect(await page.locator('.facts').innerText()).toMatch(/Lasted\s+between /);
      expect(await page.locator('#lost').count()).toBe(0);
      expect(await page.locator('.chart').first().getAttribute('id')).not.toBe('chart-writesPerSecond');
      const down = page.locator('#chart-readMs tbody tr', { has: page.locator('.was-down') });
      expect(await down.count()).toBe(2);
      expect((await down.allInnerTexts()).join()).not.toContain(survivor);
      expect(complaints).toEqual([]);
      await page.close();
    });

    test('the full database is part of the incident of its alarm', async () => {
      const [{ findings }] = await scripted('etcd-alarm');
      expect(findings).toContainEqual({ id: 'etcd-quota-near', subject: 'lab' });
    });

    const row = (page: Page, chart: string, label: string) =>
      page.locator(`#chart-${chart} tbody tr`, { hasText: label }).innerText();

    test.each([phone, desk])(
      'at $width pixels, each is listed once and can be read from a chart',
      async (viewport) => {
        const { page, complaints } = await visit(browser, `${served.url}/report`, { viewport });
        expect(await page.locator('#recovery').innerText()).toMatch(
          /^Over: .*It lasted (between )?\d+ (second|minute)/,
        );
        for (const id of ids) {
          const [{ id: number, title, start }] = await scripted(id);
          expect(await page.locator(`#incident-${number}`).textContent()).toContain(title);
          expect(await seek(page, title)).toContain(`${title}, from ${start.slice(11, 19)}`);
        }
        expect(await row(page, 'readMs', dead)).toMatch(/down \d\d:\d\d:\d\d/);
        // The file may grow a little more before the alarm is cleared.
        const peak = parseFloat((await row(page, 'database', 'file')).split('\t').at(-1)!);
        expect(peak).toBeGreaterThanOrEqual(parseFloat(bytes(fullBytes)));
        expect(peak).toBeLessThan(1.5 * parseFloat(bytes(fullBytes)));
        const [{ start }] = await scripted('etcd-member-down');
        await seek(page, `etcd member down: ${dead}, from ${start.slice(11, 19)}`);
        expect(
          await page.locator('#chart-readMs tbody tr', { hasText: dead }).locator('.now').innerText(),
        ).toBe('down');
        expect(await flaws(page)).toEqual([]);
        expect(complaints).toEqual([]);
        await page.close();
      },
    );

    test('a drag zooms every chart, zoom and cursor outlast a refresh, and a click opens that moment', async () => {
      const { page, complaints } = await visit(browser, `${served.url}/report#history`, { viewport: desk });
      const over = page.locator('#plot-readMs');
      await over.scrollIntoViewIfNeeded();
      const { x, y, width } = (await over.boundingBox())!;
      await page.mouse.move(x + width * 0.7, y + 50);
      await page.mouse.down();
      await page.mouse.move(x + width - 9, y + 50, { steps: 3 });
      await page.mouse.up();
      await page.mouse.move(x + width * 0.5, y + 50);
      const state = () =>
        page.evaluate<string[]>(
          `[...document.querySelectorAll('.u-cursor-x')].map((it) => it.style.transform + it.closest('figure').querySelector('.now').textContent)`,
        );
      const refreshed = () =>
        page.evaluate(
          `new Promise((done) => document.addEventListener('refreshed', () => setTimeout(done)))`,
        );
      await refreshed();
      const before = await state();
      expect(before.length).toBeGreaterThan(2);
      expect(new Set(before).size).toBe(1);
      await refreshed();
      // A refresh may add a chart, of a figure that was first measured in the last round.
      expect((await state()).slice(0, before.length)).toEqual(before);
      expect(new Set(await state()).size).toBe(1);
      await page.getByRole('button', { name: 'All', exact: true }).hover();
      expect(await page.locator('#chart-readMs thead .now').innerText()).toBe('last point');
      await page.getByRole('button', { name: 'All', exact: true }).click();
      await over.press('Home');
      await page.locator('#reading a').focus();
      await refreshed();
      expect(await page.locator('#reading a:focus').count()).toBe(1);
      expect(complaints).toEqual([]);

      await seek(page, 'etcd has no quorum');
      const line = await page.evaluate<number>(
        `document.querySelector('.u-cursor-x').getBoundingClientRect().x`,
      );
      await over.click({ position: { x: line - x, y: 50 } });
      await page.getByText('The past:').waitFor();
      expect(await page.locator('.verdict').getAttribute('class')).toContain('critical');
      await page.close();
    });

    test('a finger reads a value, and the time below opens it', async () => {
      const { page } = await visit(browser, `${served.url}/report#history`, {
        hasTouch: true,
        isMobile: true,
      });
      const [{ start }] = await scripted('etcd-alarm');
      const plot = page.locator('#plot-readMs');
      await seek(page, 'etcd alarm');
      const x = await page.evaluate<number>(
        `document.querySelector('.u-cursor-x').getBoundingClientRect().x`,
      );
      await plot.press('Escape');
      await plot.tap({ position: { x: x - (await plot.boundingBox())!.x - 3, y: 50 } });
      expect(await page.locator('#reading').innerText()).toContain(start.slice(0, 10));
      expect(page.url()).not.toContain('at=');
      await page.locator('#reading a').tap();
      await page.getByText('The past:').waitFor();
      await page.close();
    });

    test('a finger pans a zoomed chart', async () => {
      const { page } = await visit(browser, `${served.url}/report#history`, {
        hasTouch: true,
        isMobile: true,
      });
      const button = (name: string) => page.getByRole('button', { name, exact: true });
      const shown = () => page.locator('#reading').innerText();
      expect(await button('Earlier').count()).toBe(0);
      await button('Zoom in').tap();
      await button('Earlier').waitFor();
      const middle = await shown();
      await button('Earlier').tap();
      await waitFor(async () => (await shown()) < middle);
      expect(await shown()).toMatch(/^Zoomed to /);
      expect(await flaws(page)).toEqual([]);
      await page.close();
    });

    const exported: { file: string; title: string; cause: string }[] = [];

    test('one click saves an incident and copies its summary', async () => {
      for (const cause of ids) {
        const [incident] = await scripted(cause);
        const file = await exportIncident(browser, served.url, incident, lab.dir);
        expect(file).toMatch(new RegExp(`-incident-${incident.id}\\.html$`));
        exported.push({ file, title: incident.title, cause });
      }
    });

    test('the command lists the same from the service and from its folder, also once it has stopped', async () => {
      const list = async (...from: string[]) => {
        const all = JSON.parse((await cli(['incidents', ...from, '-o', 'json'])).stdout).incidents;
        return all.filter(({ start }) => Date.parse(start) <= script['etcd-no-quorum'].ended![1]);
      };
      const asked = await list('--url', `${served.url}/report`);
      expect(asked.map(({ cause }) => cause?.id)).toEqual(expect.arrayContaining(ids));
      expect(await list('--config', served.file)).toEqual(asked);
      const [{ id }] = await scripted('etcd-member-down');
      expect((await cli(['incidents', String(id), '--url', served.url])).stdout).toContain(
        `etcd restarted on ${dead}`,
      );
      expect((await cli(['incidents', String(id), '--url', served.url, '-o', 'html'])).stdout).toContain(
        'id="timeline"',
      );

      await served.daemon.kill('SIGTERM');
      expect(await list('--data-dir', served.dataDir)).toEqual(asked);
      expect((await cli(['incidents', '--url', served.url])).stderr).toMatch(/could not be asked: .*refused/);
    });

    test.each([phone, desk])('each export opens with no service, at $width pixels', async (viewport) => {
      expect(exported).toHaveLength(3);
      for (const one of exported) {
        const { page } = await openExport(browser, one, viewport);
        if (one === exported[0]) expect(await flaws(page)).toEqual([]);
        await page.close();
      }
    });
  },
);
