import { readFileSync, readdirSync } from 'node:fs';
import { parse } from 'yaml';
import { packagePath } from '../../src/package-root.ts';

export interface AlertRule {
  alert: string;
  expr: string;
  for?: string;
  labels: { severity: string };
  annotations: { summary: string };
}

interface Group {
  rules: AlertRule[];
}

/** The groups of every rule file in alerts/. */
export function alertGroups(): Group[] {
  return readdirSync(packagePath('alerts'))
    .filter((name) => name.endsWith('.rules.yml'))
    .sort()
    .flatMap(
      (name) => (parse(readFileSync(packagePath(`alerts/${name}`), 'utf8')) as { groups: Group[] }).groups,
    );
}
