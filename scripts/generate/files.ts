import { readFileSync, readdirSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { parse, stringify } from 'yaml';
import { z } from 'zod';
import { configSchema } from '../../src/app/config/schema.ts';
import { metrics } from '../../src/app/server/metrics/table.ts';
import { dependencies } from '../../src/core/graph.ts';
import { packagePath } from '../../src/package-root.ts';
import { forcedCommand, sudoers, verbTable } from './forced-command.ts';

const role = 'playbooks/ansible/roles/planeprobe_host';

const read = (path: string): string => readFileSync(packagePath(path), 'utf8');
const notice = (source: string): string => `Generated from ${source} by \`npm run generate\`. Do not edit.`;

function jsonSchema(): string {
  const { $schema, ...schema } = z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
  const about = { title: 'planeprobe config', $comment: notice('src/app/config/schema.ts') };
  return JSON.stringify({ $schema, ...about, ...schema }, null, 2);
}

function prometheusRule(): string {
  const groups = readdirSync(packagePath('alerts'))
    .filter((name) => name.endsWith('.rules.yml'))
    .sort()
    .flatMap((name) => (parse(read(`alerts/${name}`)) as { groups: unknown[] }).groups);
  const rule = {
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'PrometheusRule',
    metadata: { name: 'planeprobe', namespace: 'planeprobe' },
    spec: { groups },
  };
  return `# ${notice('alerts/')}\n${stringify(rule, { lineWidth: 0, aliasDuplicateObjects: false })}`;
}

function dashboard(): string {
  const metadata = {
    name: 'planeprobe-dashboard',
    namespace: 'planeprobe',
    labels: { grafana_dashboard: '1' },
  };
  const data = { 'planeprobe.json': JSON.stringify(JSON.parse(read('alerts/grafana-dashboard.json'))) };
  return `# ${notice('alerts/')}\n${stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data }, { lineWidth: 0 })}`;
}

function securityPage(): string {
  return read('docs/security.md').replace(/^\| Verb .*\n(?:\|.*\n)+/m, verbTable);
}

function metricsPage(): string {
  const rows = metrics
    .map(
      ({ name, labels, help }) =>
        `| \`${name}\` | ${labels.map((it) => `\`${it}\``).join(', ')} | ${help} |\n`,
    )
    .sort();
  const table = `| Metric | Labels | Meaning |\n| - | - | - |\n${rows.join('')}`;
  return read('docs/metrics.md').replace(/^\| Metric .*\n(?:\|.*\n)+/m, () => table);
}

function architecturePage(): string {
  const arrows = Object.entries(dependencies).flatMap(([from, others]) =>
    Object.entries(others).map(([to, how]) => `  ${from} -- ${how} --> ${to}\n`),
  );
  const picture = `\`\`\`mermaid\n%% ${notice('src/core/graph.ts').replaceAll('`', '')}\nflowchart LR\n${arrows.join('')}\`\`\``;
  return read('docs/architecture.md').replace(/```mermaid\n[^]*?```/, () => picture);
}

async function formatted(path: string, text: string): Promise<[string, string]> {
  const filepath = packagePath(path);
  return [path, await format(text, { ...(await resolveConfig(filepath)), filepath })];
}

/** What each generated file should hold, by its path in the repository. */
export async function generatedFiles(): Promise<[path: string, content: string][]> {
  const verbs = notice('src/access/hosts/verbs.ts');
  return [
    [`${role}/files/planeprobe-host`, forcedCommand(verbs)],
    [`${role}/templates/sudoers.j2`, sudoers(verbs)],
    await formatted('config.schema.json', jsonSchema()),
    await formatted('deploy/components/prometheus-rule/prometheus-rule.yaml', prometheusRule()),
    await formatted('deploy/components/dashboard/dashboard.yaml', dashboard()),
    await formatted('docs/security.md', securityPage()),
    await formatted('docs/architecture.md', architecturePage()),
    await formatted('docs/metrics.md', metricsPage()),
  ];
}
