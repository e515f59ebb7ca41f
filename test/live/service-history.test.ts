import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { needs, program, run, startLab, waitFor, type Lab } from '../lab/index.ts';
import { etcdProgram } from '../lab/programs/catalog.ts';
import { eventually } from '../support/eventually.ts';
import { killRepeatedly } from '../support/kills.ts';
import { Served } from '../support/served.ts';

describe.runIf(needs('lab')).concurrent('serve, with trouble on its own machine', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ members: 1, tls: false });
  });
  afterAll(() => lab?.stop());

  function withHistory(spoil: (bytes: Buffer) => void) {
    const served = new Served(lab);
    const bytes = readFileSync('test/fixtures/history/version-1.db');
    spoil(bytes);
    mkdirSync(served.dataDir);
    writeFileSync(join(served.dataDir, 'history.db'), bytes);
    return { served, bytes };
  }

  async function goesOnWithout(served: Served, cause: RegExp) {
    await waitFor(async () => cause.test(served.daemon.log()) && (await served.metric('history_up')) === 0);
    const stored = await served.metric('history_rounds_stored_total');
    await served.soon(async (report) => {
      expect(report).toMatchObject({ stale: false, quorum: { held: true } });
      expect(await served.metric('etcd_member_up')).toBe(1);
      expect(await served.text('/report')).toMatch(cause);
    });
    expect(await served.metric('history_rounds_stored_total')).toBe(stored);
  }

  function storesAgain(served: Served) {
    return served.soon(async ({ observedAt }) => {
      expect(await served.recall(observedAt)).toMatchObject({ observedAt });
      expect(await served.metric('history_up')).toBe(1);
    });
  }

  test('sets a damaged file aside', async () => {
    const { served, bytes } = withHistory((file) => file.fill('x'));
    await storesAgain(await served.start());
    const aside = readdirSync(served.dataDir).filter((name) => /^history\.db\.damaged-.*Z$/.test(name));
    expect(aside.map((name) => readFileSync(join(served.dataDir, name)).equals(bytes))).toEqual([true]);
    expect(served.daemon.log()).toContain(aside[0]);
    await served.daemon.kill();
  });

  test('leaves a file from a newer version untouched', async () => {
    const { served, bytes } = withHistory((file) => file.writeInt32BE(99, 60));
    await goesOnWithout(await served.start(), /from a newer planeprobe/);
    await expect(served.report('?at=-1m')).rejects.toThrow(/503.*newer planeprobe/);
    await served.daemon.kill('SIGTERM');
    expect(readFileSync(join(served.dataDir, 'history.db')).equals(bytes)).toBe(true);
  });

  test('leaves the folder to the first instance, and takes over when that ends', async () => {
    const first = await new Served(lab).start();
    await waitFor(() => first.metric('history_rounds_stored_total'));
    const second = await new Served(lab, { dataDir: first.dataDir }).start();
    await goesOnWithout(second, /another planeprobe is using this data folder/);
    expect(await first.metric('history_up')).toBe(1);
    await first.daemon.kill();
    await storesAgain(second);
    await second.daemon.kill();
  });

  test.runIf(needs('root'))('outlasts a read-only disk and a full one', async () => {
    const served = new Served(lab);
    mkdirSync(served.dataDir);
    // The mount exists only in the service's own namespace, and ends with it.
    const mount = 'mount -t tmpfs -o ro,size=4m tmpfs "$0" && exec "$@"';
    await served.start({ before: ['unshare', '--mount', 'sh', '-c', mount, served.dataDir] });
    const { pid } = served.daemon;
    await goesOnWithout(served, /read-only file system/);
    await run(['nsenter', `--mount=/proc/${pid}/ns/mnt`, 'mount', '-o', 'remount,rw', served.dataDir]);
    const { observedAt } = await storesAgain(served);

    const filler = `/proc/${pid}/root${served.dataDir}/filler`;
    expect(() => writeFileSync(filler, Buffer.alloc(5e6))).toThrow('ENOSPC');
    await goesOnWithout(served, /disk is full/);
    expect(await served.recall(observedAt)).toMatchObject({ observedAt });
    rmSync(filler);
    await storesAgain(served);
    await served.daemon.kill();
  });

  test('follows a clock that steps back and forward', async () => {
    const served = new Served(lab);
    const file = join(lab.dir, 'clock-offset');
    writeFileSync(file, '0');
    await served.start({
      env: { NODE_OPTIONS: '--import ./test/support/stepped-clock.js', CLOCK_OFFSET_FILE: file },
    });
    for (const offset of [-3_600_000, 86_400_000]) {
      const { revision } = JSON.parse(await lab.etcdctl(['put', 'step', 'taken', '-w', 'json'])).header;
      writeFileSync(file, String(offset));
      const report = await eventually(async () => {
        const report = await served.report();
        expect(Math.abs(Date.parse(report.observedAt) - Date.now() - offset)).toBeLessThan(20_000);
        expect(report).toMatchObject({ stale: false, members: [{ state: 'up', revision }] });
        expect(report.windowSeconds).toBeLessThan(60);
        return report;
      });
      expect(await served.recall(report.observedAt)).toEqual(report);
    }
    await served.daemon.kill();
  });

  test('keeps the past of a restored cluster, and none of it for one rebuilt in its place', async () => {
    const own = await startLab({ members: 1, tls: false });
    try {
      const member = own.member(1);
      const snapshot = join(own.dir, 'snapshot.db');
      for (let n = 0; n < 20; n++) await own.etcdctl(['put', 'key', 'value']);
      await own.etcdctl(['snapshot', 'save', snapshot]);
      const served = await new Served(own).start();
      const seen = (other?: string) =>
        served.soon(({ clusterId, quorum }) =>
          expect([quorum.held, clusterId === other]).toEqual([true, false]),
        );
      const original = await seen();
      const wipe = async () => {
        await member.kill();
        rmSync(member.dataDir, { recursive: true });
      };

      await wipe();
      await member.restart(['--initial-cluster-token=rebuilt']);
      await seen(original.clusterId);
      // The last round of the cluster before it stands for a little longer than its own time.
      const rebuilt = await served.after(4);
      await expect(served.recall(original.observedAt)).rejects.toThrow('not-running');

      await wipe();
      await run([
        ...[program(etcdProgram('etcdutl', own.version)), 'snapshot', 'restore', snapshot],
        ...[`--data-dir=${member.dataDir}`, `--name=${member.name}`, '--initial-cluster-token=restored'],
        ...[
          `--initial-cluster=${member.name}=${member.peerUrl}`,
          `--initial-advertise-peer-urls=${member.peerUrl}`,
        ],
      ]);
      await member.restart();
      expect((await seen(rebuilt.clusterId)).clusterId).not.toBe(original.clusterId);
      expect(await served.recall(original.observedAt)).toEqual(original);
      await expect(served.recall(rebuilt.observedAt)).rejects.toThrow('not-running');
    } finally {
      await own.stop();
    }
  });

  test(
    'has every round that it reported as stored, after SIGKILLs at odd moments',
    { timeout: 300_000 },
    async () => {
      const outcome = await killRepeatedly(lab, 7);
      expect(outcome).toMatchObject({ lost: [], integrity: 'ok', errors: [] });
      expect(outcome.reported).toBeGreaterThanOrEqual(5);
    },
  );
});
