import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { needs } from '../lab/index.ts';
import { analyzed } from '../unit/provisioning/analyzed.ts';
import { password, play, token, writePlaybook } from './provisioning/kubespray-shaped.ts';

describe.runIf(needs('ansible-playbook'))(
  'the output of a real ansible-playbook',
  { timeout: 300_000 },
  () => {
    let dir: string;
    beforeAll(() => {
      dir = mkdtempSync(join(tmpdir(), 'kubespray-'));
      writePlaybook(dir);
    });
    afterAll(() => rmSync(dir, { recursive: true, force: true }));

    test('in colour with -v: ignored and rescued failures are not the verdict', async () => {
      const log = await play(dir, { args: ['-v'], env: { ANSIBLE_FORCE_COLOR: '1' } });
      expect(log).toMatch(/\[0;31mfatal: /);
      const { status, found, run } = await analyzed(log);
      expect({ status, found }).toEqual({ status: 'ok', found: [] });
      expect(run).toMatchObject({ stage: 'resolv-conf', firstInstall: true, rescued: [{ host: 'node1' }] });
      expect(run.ignored).toHaveLength(2);
    });

    test('a loop with -vvv names the first failed item and keeps none of it', async () => {
      const log = await play(dir, { fault: 'download', args: ['-vvv'] });
      expect(log).toContain(password);
      const { found, run, everything } = await analyzed(log);
      expect(found).toEqual(['kubespray-failed node2 critical cause']);
      expect(run.failures).toMatchObject([
        { stage: 'runtime', message: expect.stringContaining('runc gave 404') },
      ]);
      expect(everything).not.toContain(password);
    });

    test('with YAML results and log_path: a failed rescue, then a rerun on the half-built cluster', async () => {
      const env = { ANSIBLE_CALLBACK_RESULT_FORMAT: 'yaml', ANSIBLE_LOG_PATH: join(dir, 'ansible.log') };
      const printed = await play(dir, { fault: 'init', env });
      expect(printed).toContain(token);
      for (const log of [printed, readFileSync(env.ANSIBLE_LOG_PATH)]) {
        const { run, everything } = await analyzed(log);
        expect(run.failures).toMatchObject([
          {
            task: expect.stringContaining('(retry)'),
            message: expect.stringContaining('wait-control-plane'),
          },
        ]);
        expect(run.rescued).toMatchObject([{ task: expect.stringContaining('(1st try)') }]);
        expect(everything).not.toMatch(new RegExp(`${token}|${password}`));
      }
      await play(dir, { fault: 'no-cni', fresh: false, env });
      const { found, findings } = await analyzed(readFileSync(env.ANSIBLE_LOG_PATH));
      expect(found[0]).toBe('kubespray-half-built node1 critical cause');
      expect(findings[0].evidence.join()).toContain('An earlier run stopped at the stage control plane');
    });

    test('against a baseline, only the new change shows', async () => {
      const [baseline, log] = await Promise.all([
        play(dir, { fresh: false }),
        play(dir, { fresh: false, fault: 'drift' }),
      ]);
      const { findings, run } = await analyzed(log, baseline);
      expect(run.changed).toHaveLength(3);
      expect(findings).toMatchObject([
        {
          id: 'kubespray-new-changes',
          evidence: [expect.stringContaining('Enable ip forwarding" on 2 hosts')],
        },
      ]);
    });
  },
);
