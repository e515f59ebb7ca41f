import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

export interface AlertRule {
  alert: string;
  expr: string;
  for?: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

export const readYaml = (file: string) => parse(readFileSync(file, 'utf8'));

const yamlFiles = readdirSync('alerts', { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.ya?ml$/.test(name))
  .map((name) => join('alerts', name));

export const ruleFiles = yamlFiles.filter((file) => readYaml(file).groups);
export const ruleTestFiles = yamlFiles.filter((file) => readYaml(file).tests);

export const alertRules: AlertRule[] = ruleFiles.flatMap((file) =>
  readYaml(file).groups.flatMap((group: { rules: AlertRule[] }) => group.rules),
);

export const panelQueries: string[] = (() => {
  const { panels, templating } = JSON.parse(readFileSync('alerts/grafana-dashboard.json', 'utf8'));
  const targets = panels.flatMap((panel: { targets?: unknown[] }) => panel.targets ?? []);
  const variable = /^label_values\((.*), \w+\)$/.exec(templating.list[1].query)![1];
  return [...targets.map(({ expr }: { expr: string }) => expr), variable];
})();
