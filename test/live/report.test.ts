import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import type { Browser } from 'playwright-core';
import { join as shell } from 'shlex';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { needs, run, startLab, waitFor, type Lab } from '../lab/index.ts';
import { desk, flaws, launchBrowser, phone, visit } from '../support/browser.ts';
import { cli, despiteLoad, fullAccess, planeprobe, troubles } from '../support/cli.ts';
import { serve } from '../support/served.ts';
import { nodeObject } from '../support/node-objects.ts';

const memberName = '<img src=x onerror=alert(1)>';
const hostName = '"><b>master-3';

describe.runIf(needs('lab', 'sshd', 'chromium'))('the report of a live cluster', () => {
  let lab: Lab;
  let browser: Browser;
  let service: Awaited<ReturnType<typeof serve>>;

  beforeAll(async () => {
    [lab, browser] = await Promise.all([startLab({ ssh: true }), launchBrowser()]);
    await lab.member(2).restart([`--name=${memberName}`]);
    // A page shows one round. With this deadline a stall delays that round, and no member is taken for down.
    const cluster = { ...fullAccess(lab), timeout: '30s', thresholds: despiteLoad };
    cluster.hosts![2]!.name = hostName;
    await lab.healthy();
    service = await serve(lab, cluster);
    await waitFor(async () => (await service.report()).members.every(({ state }) => state === 'up'));
  });
  afterAll(async () => {
    await browser?.close();
    await lab?.stop();
  });

  test.each([
    ['with the clipboard API', ''],
    ['without it, as on plain HTTP', `Object.defineProperty(navigator, 'clipboard', { value: undefined })`],
  ])("a plan's command is copied exactly, %s", async (_how, setUp) => {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const { page, complaints } = await visit(browser, `${service.url}/plan?all=true`, { permissions });
    await page.evaluate(`window.board = navigator.clipboard; ${setUp}; board.writeText('')`);
    const step = page.locator('.steps .command').last();
    await step.getByRole('button', { name: 'Copy' }).click();
    const copied = await waitFor(() => page.evaluate<string>('board.readText()'));
    expect(copied).toMatch(/^etcdctl .*--endpoints=https:/);
    expect(copied).toBe(await step.locator('code').textContent());
    if (!setUp) expect(await flaws(page)).toEqual([]);
    expect(complaints).toEqual([]);
    await page.close();
  });

  test('a fault appears without a reload, and the reader keeps their place', async () => {
    await waitFor(async () => (await service.report()).status !== 'critical');
    const { page, complaints } = await visit(browser, `${service.url}/report`);
    // As in Safari, which does not hold the scroll position by itself.
    await page.evaluate(`document.documentElement.style.overflowAnchor = 'none'`);
    await page.locator('#more-charts > summary').click();
    await page.evaluate(`document.getElementById('history').scrollIntoView()`);
    const place = async () => (await page.locator('#history').boundingBox())!.y;
    const before = { place: await place(), scroll: await page.evaluate('scrollY') };

    await lab.member(3).kill();
    await page.locator('.verdict.critical').waitFor({ state: 'attached' });

    expect(await page.evaluate('scrollY')).not.toBe(before.scroll);
    expect(Math.abs((await place()) - before.place)).toBeLessThan(3);
    expect(await page.locator('#more-charts').getAttribute('open')).toBe('');
    expect(await page.title()).toMatch(/^Critical: lab/);
    expect(complaints).toEqual([]);
    await page.close();
  });

  describe('with a member down', () => {
    beforeAll(async () => {
      await lab.member(3).kill();
      await waitFor(async () => troubles(await service.report()).includes(`etcd-member-down@${hostName}`));
    });

    const screens = [phone, desk].flatMap((viewport) =>
      (['light', 'dark'] as const).map((colorScheme) => ({ viewport, colorScheme })),
    );

    test.each(screens)('is sound at $viewport.width pixels, $colorScheme', async (screen) => {
      const { page, complaints } = await visit(browser, `${service.url}/report`, screen);
      expect(await page.locator('#verdict').innerText()).toMatch(
        /Critical[^]*Cause\s+etcd member down[^]*Ruled out/,
      );
      const next = (await page.locator('.next p').boundingBox())!;
      expect(next.y + next.height).toBeLessThan(screen.viewport.height);
      const background = await page.evaluate<string>('getComputedStyle(document.body).backgroundColor');
      expect(Number(/\d+/.exec(background)) < 128).toBe(screen.colorScheme === 'dark');
      expect(await flaws(page)).toEqual([]);
      const scrolling = `[...document.querySelectorAll('.frame')].filter((it) => it.scrollWidth > it.clientWidth)`;
      if (screen.viewport === desk)
        expect(await page.evaluate(`${scrolling}.map((it) => it.ariaLabel)`)).toEqual([]);
      expect(complaints).toEqual([]);
      await page.close();
    });

    test('markup in names is text, and the policy stops a script that got in anyway', async () => {
      const { page, complaints, headers } = await visit(browser, `${service.url}/report`);
      expect(await page.locator('#masters').innerText()).toContain(memberName);
      expect(await page.locator('h1').innerText()).toContain(hostName);
      expect(await page.locator('img, b:not(#plots .key b)').count()).toBe(0);
      expect(headers['content-security-policy']).toMatch(/^default-src 'none'(?!.*unsafe)/);
      await page.evaluate(
        `document.body.append(Object.assign(document.createElement('script'), { text: 'ran = 1' }))`,
      );
      await waitFor(() => complaints.some((text) => text.includes('Content Security Policy')));
      expect(await page.evaluate('typeof ran')).toBe('undefined');
      await page.close();
    });

    test("markup in a node's name or a log line is text too", async () => {
      const nodes = JSON.stringify(nodeObject('<b>n1', { ready: 'False' }));
      const log = [
        'TASK [etcd : Configure | Ensure etcd is running] ********',
        `fatal: [node1]: FAILED! => {"changed": false, "msg": "${memberName}"}`,
      ];
      const file = (name: string, text: string) => {
        writeFileSync(join(lab.dir, name), text);
        return join(lab.dir, name);
      };
      const inputs = [file('nodes.json', nodes), file('kubespray.log', log.join('\n'))];
      const { stdout } = await cli(['analyze', ...inputs, '-o', 'html']);
      const { page, complaints } = await visit(browser, pathToFileURL(file('files.html', stdout)).href);
      const text = await page.locator('main').textContent();
      expect(text).toContain('<b>n1');
      expect(text).toContain(memberName);
      expect(await page.locator('img, b').count()).toBe(0);
      expect(complaints).toEqual([]);
      await page.close();
    });

    test('without JavaScript it leads to the playbook and to the incident', async () => {
      const { page } = await visit(browser, `${service.url}/report`, { javaScriptEnabled: false });
      expect(await page.locator('.chart').first().isVisible()).toBe(true);
      await page.locator('.next a').click();
      expect(await page.locator('h1').innerText()).toBe('etcd member down');
      await page.getByRole('link', { name: 'Report' }).click();
      await page
        .locator('#incidents li', { hasText: 'member down' })
        .getByText('Open at its worst')
        .first()
        .click();
      expect(await page.locator('.banners').innerText()).toContain('The past');
      expect(await page.locator('h1').innerText()).toContain('is down');
      await page.close();
    });

    test('check writes one file that needs nothing else, and prints with its folds open', async () => {
      const file = join(lab.dir, 'ticket.html');
      const { stdout } = await cli(['check', '--config', service.config, '--window', '1s', '-o', 'html']);
      writeFileSync(file, stdout);
      const { page, complaints } = await visit(browser, pathToFileURL(file).href, { offline: true });
      await page.locator('.next a').click();
      expect(await page.locator('#playbook-etcd-member-down-what-to-do').isVisible()).toBe(true);

      const folded = `document.querySelectorAll('.finding:not([open])').length`;
      await page.evaluate(`addEventListener('beforeprint', () => (window.inPrint = ${folded}))`);
      await page.pdf();
      expect(await page.evaluate(`[inPrint, ${folded} > 0]`)).toEqual([0, true]);
      expect(await flaws(page)).toEqual([]);
      expect(complaints).toEqual([]);
      await page.close();
    });

    test('the terminal report has colour on a terminal only, and not with NO_COLOR', async () => {
      const check = [...planeprobe, 'check', ...lab.flags(), '--window', '1s'];
      const onTerminal = ['script', '--quiet', '--command', shell(check), '/dev/null'];
      const output = async (argv: string[], ...variables: string[]) => {
        const env = ['env', '-i', `PATH=${process.env.PATH}`, 'TERM=xterm', ...variables];
        return (await run([...env, ...argv], { check: false })).stdout;
      };
      const outputs = await Promise.all([
        output(onTerminal),
        output(onTerminal, 'NO_COLOR=1'),
        output(check),
      ]);
      expect(outputs.map((text) => text.includes('\u001b[31m'))).toEqual([true, false, false]);
      expect(outputs[2]).not.toContain('\u001b');
      // A screen gets the verdict again at the end.
      expect(outputs.map((text) => text.split('Slow now').length - 1)).toEqual([2, 2, 1]);
      for (const text of outputs.map(stripVTControlCharacters)) {
        expect(text).toContain('CRITICAL ');
        expect(text.split(/[\r\n]/).filter((line) => line.length > 80)).toEqual([]);
      }
    });

    test('when the service stops, the page says so wherever the reader is, and keeps the report', async () => {
      const { page } = await visit(browser, `${service.url}/report#history`);
      expect(await page.locator('#lost').isVisible()).toBe(false);
      expect(await page.locator('#history').isVisible()).toBe(true);
      await service.daemon.kill();
      await page.getByRole('alert').filter({ hasText: 'Not updating' }).waitFor();
      expect(await page.evaluate('scrollY')).toBeGreaterThan(500);
      expect((await page.locator('#lost').boundingBox())!.y).toBe(0);
      expect(await page.title()).toMatch(/^Not updating/);
      expect(await page.locator('h1').innerText()).toContain('is down');
      await page.close();
    });
  });
});
