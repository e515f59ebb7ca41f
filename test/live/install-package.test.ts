import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../src/package-root.ts';
import { needs, program, request, run, startLab, type Lab } from '../lab/index.ts';
import { fullAccess, writeConfig } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';

describe.runIf(needs('lab', 'sshd', 'node@lts'))('installed outside the checkout', () => {
  let lab: Lab;
  let source: string;

  /** Only Node.js, npm, git and a shell's tools: no compiler, no make, no Python. */
  function bare(node: string) {
    const bin = join(lab.dir, `bin-${node.replace(/\W/g, '')}`);
    if (!existsSync(bin)) {
      mkdirSync(bin);
      symlinkSync(node, join(bin, 'node'));
      for (const name of ['npm', 'git', 'sh', 'bash', 'env', 'sed', 'basename', 'uname']) {
        const folders = [dirname(node), ...process.env.PATH!.split(':')];
        symlinkSync(folders.map((folder) => join(folder, name)).find(existsSync)!, join(bin, name));
      }
    }
    const env = {
      PATH: bin,
      npm_config_prefer_offline: 'true',
      npm_config_audit: 'false',
      npm_config_fund: 'false',
    };
    return { env, timeoutMs: 400_000 };
  }

  beforeAll(async () => {
    lab = await startLab({ members: 1, ssh: true });
    // The working tree as a repository of its own, so that what is not yet committed is tested too.
    source = join(lab.dir, 'source');
    const listed = await run(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
      cwd: packagePath('.'),
    });
    for (const file of listed.stdout.split('\0').filter((name) => name && existsSync(packagePath(name)))) {
      cpSync(packagePath(file), join(source, file));
    }
    const commit =
      'git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test';
    await run(['sh', '-ec', commit], { cwd: source });
  });
  afterAll(() => lab?.stop());

  async function exercise(command: string, node: string) {
    const { env } = bare(node);
    const cwd = lab.dir;
    const use = (...args: string[]) => run([command, ...args], { env, cwd, check: false });
    const target = ['--config', writeConfig(lab, fullAccess(lab))];
    const bundle = join(lab.dir, 'bundle.json');
    const dataDir = ['--data-dir', join(dirname(command), 'data', node.replace(/\W/g, ''))];

    await eventually(async () => {
      const checked = await use('check', ...target, '--window', '1s', '--save', bundle, '-o', 'json');
      expect(checked.stderr).toBe('');
      expect(JSON.parse(checked.stdout).clusters[0]).toMatchObject({
        members: [{ state: 'up' }],
        notMeasured: [],
      });
    });
    expect((await use('analyze', bundle, '-o', 'html')).stdout).toMatch(/<style>.{1000}/s);
    await eventually(async () => {
      const plan = JSON.parse((await use('plan', ...target, ...dataDir, '--all', '-o', 'json')).stdout);
      const approved = await use('plan', 'approve', plan.id, ...target, ...dataDir, '--all');
      expect(approved.stdout, approved.stderr).toMatch(/^#!.*defrag/s);
    });

    const argv = [command, 'serve', ...target, ...dataDir, '--listen', '127.0.0.1:0'];
    const daemon = lab.operator.spawn(argv, { name: `serve-${Date.now()}`, env });
    const listening = () => /http:\/\/127\.0\.0\.1:\d+/.exec(daemon.log())?.[0];
    await daemon.until(async () =>
      /planeprobe_history_up\S* 1/.test(await request(`${listening()}/metrics`)),
    );
    await daemon.until(() => request(`${listening()}/readyz`));
    await daemon.until(async () => (await request(`${listening()}/report`)).includes('etcd1'));
    expect(await request(`${listening()}/playbooks/etcd-fragmented`)).toContain('defrag');
    await daemon.kill('SIGTERM');
  }

  test('from npm pack, it runs on this Node.js and on the current LTS', { timeout: 600_000 }, async () => {
    symlinkSync(packagePath('node_modules'), join(source, 'node_modules'));
    await run(['npm', 'pack'], { ...bare(process.execPath), cwd: source });
    const tarball = join(
      source,
      readdirSync(source).find((name) => name.endsWith('.tgz'))!,
    );
    const prefix = join(lab.dir, 'global');
    const install = ['npm', 'install', '--global', '--engine-strict', '--prefix', prefix, tarball];
    expect((await run(install, bare(process.execPath))).stderr).not.toMatch(/EBADENGINE|deprecated/);
    const shipped = [
      'config.schema.json',
      'deploy/rbac/roles.yaml',
      'playbooks/ansible/hosts.yml',
      'dist/THIRD-PARTY-NOTICES.txt',
    ];
    expect(shipped.filter((file) => !existsSync(join(prefix, 'lib/node_modules/planeprobe', file)))).toEqual(
      [],
    );
    for (const node of [process.execPath, program('node@lts')])
      await exercise(join(prefix, 'bin/planeprobe'), node);
  });

  test('from a git URL, it builds itself and runs', { timeout: 600_000 }, async () => {
    const prefix = join(lab.dir, 'from-git');
    await run(
      ['npm', 'install', '--global', '--prefix', prefix, `git+file://${source}`],
      bare(process.execPath),
    );
    await exercise(join(prefix, 'bin/planeprobe'), process.execPath);
  });
});
