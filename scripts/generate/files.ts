import { readFileSync, readdirSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';
import { z } from 'zod';
import { configSchema } from '../../src/app/config/schema.ts';
import { packagePath } from '../../src/package-root.ts';
import { alertGroups } from './alerts.ts';
import { forcedCommand, sudoers } from './forced-command.ts';
import { pageParts } from './page-parts.ts';

const role = 'playbooks/ansible/roles/planeprobe_host';

const read = (path: string): string => readFileSync(packagePath(path), 'utf8');
const notice = (source: string): string => `Generated from ${source} by \`npm run generate\`. Do not edit.`;

function jsonSchema(): string {
  const { $schema, ...schema } = z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
  const about = { title: 'planeprobe config', $comment: notice('src/app/config/schema.ts') };
  return JSON.stringify({ $schema, ...about, ...schema }, null, 2);
}

function prometheusRule(): string {
  const rule = {
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'PrometheusRule',
    metadata: { name: 'planeprobe', namespace: 'planeprobe' },
    spec: { groups: alertGroups() },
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

/** Fills each part of a page between `<!-- generated: NAME -->` and `<!-- end -->`. */
function filled(page: string): string {
  return page.replace(
    /(?<start><!-- generated: (?<name>\S+) -->)[^]*?<!-- end -->/g,
    (_, start: string, name: string) => {
      const part = pageParts[name];
      if (!part) throw new Error(`scripts/generate/page-parts.ts has no part named ${name}`);
      return `${start}\n\n${part()}\n\n<!-- end -->`;
    },
  );
}

function pages(): Promise<[string, string]>[] {
  return readdirSync(packagePath('docs'))
    .map((name) => `docs/${name}`)
    .filter((path) => path.endsWith('.md') && read(path).includes('<!-- generated:'))
    .map((path) => formatted(path, filled(read(path))));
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
    ...(await Promise.all(pages())),
  ];
}
