// `serve` as the install page's own commands set it up: the systemd unit on ops, with the playbook's account.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import type { ClusterReport } from '../../../src/core/report.ts';
import { packagePath } from '../../../src/package-root.ts';
import { run, waitFor, type KubeadmLab } from '../../lab/index.ts';
import { despiteLoad } from '../../support/cli.ts';

const slow = { timeoutMs: 600_000 };
export const serviceConfig = '/etc/planeprobe/planeprobe.yaml';

/** The first block in that language under a heading of the page. */
export function blockUnder(heading: string, language = 'sh'): string {
  const page = readFileSync(packagePath('docs/install.md'), 'utf8');
  const section = page.split(new RegExp(`^#+ ${heading}\n`, 'm'))[1] ?? '';
  const block = section.split(`\`\`\`${language}\n`)[1]?.split('```')[0];
  if (!block) throw new Error(`docs/install.md has no ${language} block under "${heading}"`);
  return block;
}

/** As root on ops. Ansible refuses the non-blocking pipes of Node.js. */
export async function typed({ ops }: KubeadmLab, commands: string, { check = true } = {}) {
  const script = 'set -o pipefail; bash -eo pipefail -c "$0" </dev/null 2>&1 | cat';
  const result = await ops.exec(['bash', '-c', script, commands], { ...slow, check: false });
  if (check && result.code !== 0) throw new Error(`Exit code ${result.code}:\n${result.stdout}`);
  return result;
}

/** Five hosts share the machine's cores. A busy machine may add to any time, which is no concern of these tests. */
export const patient = { timeout: '10s', thresholds: despiteLoad };

/** Sets these keys of the cluster. A key that is `undefined` gets its default back. */
export async function configure({ ops }: KubeadmLab, settings: object): Promise<void> {
  const config = parse(ops.readFile(serviceConfig));
  Object.assign(config.clusters[0], settings);
  await ops.exec(`cat >${serviceConfig}; systemctl reload planeprobe`, { input: stringify(config) });
}

async function install(lab: KubeadmLab): Promise<string> {
  const build = [process.execPath, 'scripts/archive.js', join(lab.dir, 'release')];
  const archive = (await run(build, { cwd: packagePath('.'), ...slow })).stdout.trim();
  for (const file of [archive, `${archive}.sha256`]) await lab.ops.copyIn(file);
  lab.ops.writeFile('/root/inventory.ini', blockUnder('As a systemd service', 'ini'));
  const commands = blockUnder('Unpack it') + blockUnder('As a systemd service');
  // Exit code 1 is a started service, of which a busy machine may have timed out one trial.
  const { stdout } = await typed(lab, commands, { check: false });
  if (!stdout.includes('Serving http://127.0.0.1:9847/report')) throw new Error(stdout);
  await configure(lab, patient);
  return stdout;
}

const installs = new WeakMap<KubeadmLab, Promise<string>>();

/** Gives what the commands printed. Only the first call does the work. The lab must have its default hosts. */
export function installService(lab: KubeadmLab): Promise<string> {
  if (!installs.has(lab)) installs.set(lab, install(lab));
  return installs.get(lab)!;
}

export async function servicePage({ ops }: KubeadmLab, path: string): Promise<string> {
  return (await ops.exec(['curl', '-fsS', '-m', '30', `http://127.0.0.1:9847${path}`])).stdout;
}

export async function serviceReport(lab: KubeadmLab): Promise<ClusterReport> {
  return JSON.parse(await servicePage(lab, '/report.json')).clusters[0];
}

/** Waits until the assertions hold in so many rounds in a row, none of which ended before the call. */
export async function inRounds(
  lab: KubeadmLab,
  count: number,
  assertions: (report: ClusterReport) => void,
): Promise<ClusterReport[]> {
  const since = Date.now();
  const good = new Map<string, ClusterReport>();
  const holds = async () => {
    const report = await serviceReport(lab);
    if (Date.parse(report.observedAt) <= since) return false;
    try {
      assertions(report);
    } catch (error) {
      good.clear();
      throw error;
    }
    return good.set(report.observedAt, report).size >= count && [...good.values()];
  };
  return waitFor(holds, { what: `${count} such rounds in a row`, timeoutMs: 240_000, intervalMs: 1000 });
}
