import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../src/package-root.ts';
import { needs, program, request, run, startLab, type Lab } from '../lab/index.ts';
import { eventually } from '../support/eventually.ts';
import { grantsIn, objectsIn } from './install/grants.ts';

describe.runIf(needs('lab', 'kube-apiserver', 'kubectl', 'helm'))(
  'with a kubeconfig and one download',
  () => {
    let lab: Lab;
    beforeAll(async () => {
      lab = await startLab({ members: 1, apiservers: 1 });
    });
    afterAll(() => lab?.stop());

    test(
      'the archive runs with no Node.js on the PATH, also as a kubectl plugin',
      { timeout: 300_000 },
      async () => {
        const [release, bin] = [join(lab.dir, 'release'), join(lab.dir, 'bin')];
        const built = await run([process.execPath, 'scripts/archive.js', release], {
          cwd: packagePath('.'),
          timeoutMs: 200_000,
        });
        const archive = built.stdout.trim();
        await run(['sh', '-ec', 'sha256sum --check *.sha256; tar -xzf *.tar.gz'], { cwd: release });
        const folder = archive.replace('.tar.gz', '');
        const [platform] = parse(readFileSync(join(release, 'planeprobe.yaml'), 'utf8')).spec.platforms;
        expect(`${platform.sha256}  ${basename(platform.uri)}\n`).toBe(
          readFileSync(`${archive}.sha256`, 'utf8'),
        );
        expect(
          readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isSymbolicLink()),
        ).toEqual([]);

        mkdirSync(bin);
        for (const path of [
          '/usr/bin/dirname',
          '/usr/bin/readlink',
          join(folder, 'planeprobe'),
          join(folder, platform.bin),
        ])
          symlinkSync(path, join(bin, basename(path)));
        const env = { PATH: bin, KUBECONFIG: `${lab.dir}/absent:${lab.kube.kubeconfig}` };
        await eventually(async () => {
          const argv = [program('kubectl'), 'planeprobe', '--window', '1s', '-o', 'json'];
          const { stdout } = await run(argv, { env, check: false });
          expect(JSON.parse(stdout).clusters[0]).toMatchObject({
            members: [],
            apiServers: [{ state: 'up' }],
          });
        });

        const target = ['--kubeconfig', lab.kube.kubeconfig, '--data-dir', join(lab.dir, 'data')];
        const daemon = lab.operator.spawn(
          [join(bin, 'planeprobe'), 'serve', ...target, '--listen', '127.0.0.1:0'],
          { name: 'archive', env },
        );
        const page = (path: string) =>
          request(`${/http:\/\/127\.0\.0\.1:\d+/.exec(daemon.log())?.[0]}${path}`);
        await daemon.until(async () =>
          /planeprobe_history_rounds_stored_total\S* [1-9]/.test(await page('/metrics')),
        );
        expect(await page('/report')).toContain('API server');
        await daemon.kill('SIGTERM');
      },
    );

    const helm = (...args: string[]) =>
      run([program('helm'), ...args, '--namespace=ops'], {
        env: { KUBECONFIG: lab.kube.kubeconfig, HOME: lab.dir },
      });
    const chart = packagePath('deploy');

    test('the chart grants what the kustomization does, and each switch adds its object', async () => {
      const plain = objectsIn((await helm('template', 'probe', chart)).stdout);
      const kustomized = objectsIn(await lab.kube.kubectl(['kustomize', chart]));
      expect(grantsIn(plain).sort()).toEqual(grantsIn(kustomized).sort());
      expect(
        new Set(plain.flatMap(({ subjects = [] }) => subjects.map(({ namespace }) => namespace))),
      ).toEqual(new Set(['ops']));

      const switches =
        '--set=serviceMonitor=true,prometheusRule=true,dashboard=true,monitoringLabels.release=mine';
      const added = objectsIn((await helm('template', 'probe', chart, switches)).stdout).filter(
        ({ kind, metadata }) => !plain.some((it) => it.kind === kind && it.metadata.name === metadata.name),
      );
      expect(
        added.map(({ kind, metadata }) => [kind, metadata.namespace, metadata.labels.release]).sort(),
      ).toEqual([
        ['ConfigMap', 'ops', undefined],
        ['PrometheusRule', 'ops', 'mine'],
        ['ServiceMonitor', 'ops', 'mine'],
      ]);
    });

    test('the pod names no user, and on OpenShift no group either', async () => {
      const idsOf = async (...flags: string[]) => {
        const { stdout } = await helm('template', 'probe', chart, '--set=persistentHistory=true', ...flags);
        return stdout.match(/runAsUser|runAsGroup|fsGroup/g);
      };
      expect(await idsOf()).toEqual(['fsGroup']);
      expect(await idsOf('--api-versions=security.openshift.io/v1')).toBeNull();
    });

    test('helm installs it beside deploy/rbac, with a login that an upgrade keeps', async () => {
      const data = async (kind: string) =>
        JSON.parse(await lab.kube.kubectl(['-n', 'ops', 'get', kind, 'planeprobe', '-o', 'json'])).data;
      await lab.kube.kubectl(['apply', '-k', join(chart, 'rbac')]);
      await helm('install', 'probe', chart, '--create-namespace');
      const login = await data('secret');
      expect([atob(login.password).length, atob(login.token).length]).toEqual([32, 32]);
      expect(parse((await data('configmap'))['planeprobe.yaml'])).toMatchObject({
        web: { basicAuth: { passwordFile: '/etc/planeprobe/secrets/password' } },
        clusters: [{ kubernetes: { inCluster: true } }],
      });
      await helm('upgrade', 'probe', chart, '--set=persistentHistory=true,extraSecret=etcd,dashboard=true');
      expect(await data('secret')).toEqual(login);
    });

    test('by default, history gets a volume claim only where one can be bound', async () => {
      const rendered = async () => {
        const argv = [program('helm'), 'template', 'probe', chart, '--namespace=new', '--dry-run=server'];
        const env = { KUBECONFIG: lab.kube.kubeconfig, HOME: lab.dir };
        return (await run([...argv, '--take-ownership'], { env })).stdout;
      };
      expect(await rendered()).not.toMatch(/PersistentVolumeClaim/i);
      await lab.kube.apply({
        apiVersion: 'storage.k8s.io/v1',
        kind: 'StorageClass',
        metadata: { name: 'usual', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
        provisioner: 'example.com/disks',
      });
      expect(await rendered()).toMatch(/kind: PersistentVolumeClaim/);
    });
  },
);
