import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { ClusterReport } from '../../src/core/report.ts';
import { faults, needs, repeating } from '../lab/index.ts';
import { folderOf, tarOf, zipOf } from '../support/archives.ts';
import { startAuditedServer } from '../support/audited-server.ts';
import { cli, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { program } from '../lab/programs/find.ts';

type Files = Record<string, string | Buffer>;

async function analyze(files: Files): Promise<ClusterReport> {
  const { stdout, stderr } = await cli(['analyze', folderOf(files), '-o', 'json']);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout).clusters[0];
}

describe.runIf(needs('lab', 'kube-apiserver', 'kubectl'))(
  'what a real API server leaves behind',
  { timeout: 240_000 },
  () => {
    let server: Awaited<ReturnType<typeof startAuditedServer>>;
    beforeAll(async () => {
      server = await startAuditedServer({ members: 1, apiserverFlags: ['--v=2'] });
    }, 240_000);
    afterAll(() => server?.lab.stop());

    /** Gives what the server has logged since this call, and a verbose kubectl's output of one write. */
    function recording() {
      const { lab, auditLog } = server;
      const log = () => lab.kube.apiserver(1).daemon.log();
      const [logFrom, auditFrom] = [log(), auditLog()].map((text) => text.lastIndexOf('\n') + 1);
      const input = JSON.stringify({
        apiVersion: 'v1',
        kind: 'PodTemplate',
        metadata: { generateName: 'typed-' },
        template: { spec: { containers: [{ name: 'main', image: 'none' }] } },
      });
      const kubectl = [
        program('kubectl'),
        `--kubeconfig=${lab.kube.kubeconfig}`,
        `--cache-dir=${lab.dir}/cache`,
      ];
      return async () => ({
        'kubectl.txt': (await lab.site.operator.exec([...kubectl, 'create', '-f', '-', '-v=6'], { input }))
          .stderr,
        'kube-apiserver.log': log().slice(logFrom),
        'audit.log': auditLog().slice(auditFrom),
      });
    }

    test('a quick webhook and ordinary writes are quiet, from the start of the log', async () => {
      await server.extensions.webhook('quick.lab.example');
      await eventually(async () => {
        const recorded = recording();
        for (let write = 0; write < 25; write++) await server.extensions.write();
        for (const [name, text] of Object.entries(await recorded())) {
          const report = await analyze({ [name]: text });
          expect([name, report.status, troubles(report)]).toEqual([name, 'ok', []]);
        }
      });
      // A start on a busy machine is slow, and rightly reported so. It has no culprit.
      const whole = await analyze({ 'kube-apiserver.log': server.lab.kube.apiserver(1).daemon.log() });
      expect(troubles(whole).filter((it) => !/-slow(?:-requests)?@/.test(it))).toEqual([]);
    });

    test('a slow webhook and a flooding client are both named, in files and in archives', async () => {
      const { lab, extensions, culprit } = server;
      await extensions.webhook('slow.lab.example', { type: 'mutating', afterMs: 1500 });
      const recorded = recording();
      onTestFinished((await faults.listFlood(lab, culprit)).stop);
      for (const pauseMs of [0, 100, 200]) onTestFinished(repeating(extensions.write, pauseMs));
      const causes = ({ findings }: ClusterReport) =>
        findings
          .filter(({ role }) => role === 'cause')
          .map(({ subject }) => subject)
          .sort();
      const both = ['slow.lab.example', culprit.user];
      const files = await eventually(async () => {
        const files = await recorded();
        const report = await analyze(files);
        expect(causes(report), report.headline).toEqual(both);
        for (const name of both) expect(report.headline).toContain(name);
        return files;
      });
      const [tar, zip, kubectl] = await Promise.all([
        analyze({ 'case.tar.gz': tarOf(files, '-z') }),
        analyze({ 'case.zip': zipOf(files) }),
        analyze({ 'kubectl.txt': files['kubectl.txt'] }),
      ]);
      expect([causes(tar), causes(zip)]).toEqual([both, both]);
      expect(kubectl.findings[0].id).toBe('apiserver-slow');
    });
  },
);
