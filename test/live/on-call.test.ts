import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { faults, fragment, needs, startLab, type Lab } from '../lab/index.ts';
import { flaws, launchBrowser, phone, visit } from '../support/browser.ts';
import { eventually } from '../support/eventually.ts';
import { clusterOf, Served } from '../support/served.ts';
import { Operator, steadyLeader } from './defrag/operator.ts';

describe.runIf(needs('lab', 'chromium'))('on a phone', () => {
  let lab: Lab;
  let served: Served;
  let operator: Operator;
  let browser: Browser;
  beforeAll(async () => {
    [lab, browser] = await Promise.all([startLab({ etcdFlags: steadyLeader }), launchBrowser()]);
    await fragment(lab, { megabytes: 10 });
    operator = new Operator(lab);
    const clusters = [clusterOf(lab, { thresholds: { fragmentedMinBytes: 1e6 } })];
    served = await new Served(lab, { dataDir: operator.dataDir, clusters }).start();
  }, 180_000);
  afterAll(() => Promise.all([browser?.close(), lab?.stop()]));

  test(
    '/plan follows a run that stops, and then one that finishes, with no reload',
    { timeout: 300_000 },
    async () => {
      const { page, complaints } = await visit(browser, `${served.url}/plan`);
      await page.evaluate('window.firstLoad = true');
      const shows = (state: string, ...steps: string[]) =>
        eventually(async () => {
          expect(await page.locator('#run-state .badge').innerText()).toBe(state);
          expect(await page.locator('#run-steps li > :last-child').allInnerTexts()).toEqual(steps);
        });
      const later = 'Not started';

      const { script } = await operator.approve();
      await shows('Approved', later, later, later, later);
      const first = operator.start(script);
      await shows('In progress', 'Done', 'Needs a yes', later, later);
      expect(await page.locator('[data-copy]').count()).toBe(0);
      first.child.stdin.write('y\n');
      await shows('In progress', 'Done', 'Done', 'Needs a yes', later);

      const [lost] = await lab.followers();
      const undo = await faults.killedMember(lost!);
      await shows('Blocked', 'Done', 'Done', 'Needs a yes', later);
      expect(await page.locator('.notice').first().innerText()).toContain(`Do not go on now: ${lost!.name}`);
      first.child.stdin.end('y\n');
      const { code, output } = await first.ended;
      expect(code).toBe(1);
      await shows('Stopped', 'Done', 'Done', 'Stopped', later);
      const reason = /STOPPED: (?<reason>.*)/.exec(output)!.groups!.reason!;
      expect(await page.locator('.notice').first().textContent()).toContain(`Why it stopped: ${reason}`);
      expect(await flaws(page)).toEqual([]);

      await undo();
      await eventually(async () => expect((await operator.execute(script)).code).toBe(0));
      await shows('Done', 'Done', 'Done', 'Done', 'Done');
      await eventually(async () =>
        expect(await page.locator('#plan .badge').first().innerText()).toBe('Done'),
      );
      expect(await page.evaluate('window.firstLoad')).toBe(true);
      expect(complaints).toEqual([]);
      await page.close();
    },
  );

  test('a pasted error leads to its playbook without JavaScript', async () => {
    const { page } = await visit(browser, `${served.url}/playbooks/`, { javaScriptEnabled: false });
    await page.getByRole('searchbox').fill('Error from server: etcdserver: mvcc: database space exceeded');
    await page.getByRole('button', { name: 'Search' }).click();
    await page.locator('#found a').first().click();
    expect(await page.locator('h1').innerText()).toBe('etcd alarm');
    await page.getByRole('link', { name: 'k3s', exact: true }).click();
    await page.getByRole('link', { name: 'On a master' }).click();
    expect(await page.locator('h3').allInnerTexts()).toEqual(['On k3s']);
    await page.close();
  });

  test('a command is copied over plain HTTP, where there is no clipboard API', async () => {
    const page = await browser.newPage({ viewport: phone, hasTouch: true });
    // Loopback counts as secure, so the service's own answer is shown under another name, with no request to it.
    await page.route('http://planeprobe.test/**', async (route) => {
      const { pathname, search } = new URL(route.request().url());
      await route.fulfill({ response: await page.request.get(served.url + pathname + search) });
    });
    await page.goto('http://planeprobe.test/playbooks/etcd-fragmented?distribution=kubespray');
    expect(await page.evaluate('navigator.clipboard')).toBeUndefined();
    const command = await page.locator('.command code').first().innerText();
    await page.locator('[data-copy]').first().tap();
    expect(await flaws(page)).toEqual([]);
    await page.getByRole('link', { name: 'Playbooks' }).tap();
    await page.getByRole('searchbox').press('ControlOrMeta+V');
    expect(await page.getByRole('searchbox').inputValue()).toBe(command);
    expect(await flaws(page)).toEqual([]);
    await page.close();
  });
});
