// The tables of the manual that follow from the declarations in the source.
import type { Command, Option } from 'commander';
import { z } from 'zod';
import { program } from '../../src/app/cli/program.ts';
import { configSchema } from '../../src/app/config/schema.ts';
import { metrics } from '../../src/app/server/metrics/table.ts';
import { targetFlags } from '../../src/core/config/flags.ts';
import { units } from '../../src/core/figure.ts';
import type { FigureType } from '../../src/core/figure.ts';
import { dependencies } from '../../src/core/graph.ts';
import { figureTypes, findingTypes, thresholdTable } from '../../src/features/features.ts';
import { titleOf } from '../../src/outputs/report/playbooks.ts';
import { alertGroups } from './alerts.ts';
import type { AlertRule } from './alerts.ts';
import { verbTable } from './forced-command.ts';
import { code, plain, table } from './markdown.ts';

interface Schema {
  description?: string;
  default?: string | number | boolean | object;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
}

function byName<T>(entries: Record<string, T>): [string, T][] {
  return Object.entries(entries).sort(([a], [b]) => a.localeCompare(b, 'en'));
}

function keyRow(
  key: string,
  { description, default: value, enum: choices }: Schema,
  required: boolean,
): string[] {
  if (!description) throw new Error(`the config key ${key} has no description`);
  const meaning = choices
    ? `One of ${choices.map(code).join(', ')}. ${plain(description)}`
    : plain(description);
  if (required) return [code(key), 'required', meaning];
  return [code(key), value === undefined || typeof value === 'object' ? '' : code(String(value)), meaning];
}

/** One row for each key at any depth. Lists of objects and the thresholds have tables of their own. */
function keyRows({ properties = {}, required = [] }: Schema, prefix = ''): string[][] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    if (schema.items?.properties || name === 'thresholds') return [];
    if (schema.properties) return keyRows(schema, `${prefix}${name}.`);
    return [keyRow(prefix + name, schema, required.includes(name))];
  });
}

/** The keys of the config, or of one item of the lists that `path` leads through. */
function configKeys(...path: string[]): string {
  const whole = z.toJSONSchema(configSchema, { io: 'input' }) as Schema;
  const schema = path.reduce((outer, list) => outer.properties?.[list]?.items ?? {}, whole);
  return table(['Key', 'Default', 'Meaning'], keyRows(schema));
}

function thresholds(): string {
  const rows = Object.entries(thresholdTable).map(([name, [value, meaning]]) => [
    code(name),
    String(value),
    plain(meaning),
  ]);
  return table(['Threshold', 'Default', 'Meaning and origin'], rows);
}

function targets(): string {
  const rows = targetFlags.map(({ flag, value, key, help }) => [
    code(`${flag} ${value}`.trim()),
    code(key),
    plain(help),
  ]);
  return table(['Flag', 'Config key', 'Meaning'], rows);
}

function flagRow({ flags, description, argChoices, defaultValue }: Option): string[] {
  const choices = argChoices ? `: ${argChoices.map(code).join(', ')}` : '';
  const value = typeof defaultValue === 'string' ? ` (default: ${defaultValue})` : '';
  return [code(flags), plain(description) + choices + value];
}

function commandSection(command: Command, parents: string[]): string[] {
  const path = [...parents, command.name()];
  const isTarget = ({ helpGroupHeading }: Option): boolean => helpGroupHeading?.startsWith('Target') ?? false;
  const own = command.options.filter((option) => !isTarget(option));
  const operands = command.registeredArguments.map((argument) => {
    const name = argument.name().toUpperCase() + (argument.variadic ? '...' : '');
    return argument.required ? name : `[${name}]`;
  });
  const usage = ['planeprobe', ...path, ...operands, ...(command.options.some(isTarget) ? ['TARGET'] : [])];
  return [
    `### ${path.join(' ')}`,
    `${code(usage.join(' '))}: ${plain(command.description())}.`,
    ...(own.length > 0 ? [table(['Flag', 'Meaning'], own.map(flagRow))] : []),
    ...command.commands.flatMap((inner) => commandSection(inner, path)),
  ];
}

function metricTable(): string {
  const rows = metrics.map(({ name, labels, help }) => [
    code(name),
    labels.map(code).join(', '),
    plain(help),
  ]);
  return table(['Metric', 'Labels', 'Meaning'], rows.sort());
}

function figureRow([name, { title, at, unit, floor, limit, harm }]: [string, FigureType]): string[] {
  const bound = (value: FigureType['limit']): string => {
    if (value === undefined || value === Infinity || unit === 'flag') return '';
    return typeof value === 'string' ? code(value) : units[unit].format(value);
  };
  return [code(name), plain(title), at.join(', '), bound(floor), bound(limit), harm ?? ''];
}

const alertRules = (): AlertRule[] => alertGroups().flatMap(({ rules }) => rules);

function findings(): string {
  const rules = alertRules();
  const rows = byName(findingTypes).map(([id, { at }]) => {
    const alerts = rules.filter(({ expr }) => idsReadBy(expr).some((pattern) => pattern.test(id)));
    return [
      `[${code(id)}](../playbooks/${id}.md)`,
      plain(titleOf(id)),
      at.join(', '),
      [...new Set(alerts.map(({ alert }) => code(alert)))].join(', '),
    ];
  });
  return table(['Finding', 'Title', 'Component, resource', 'Alerts'], rows);
}

/** The finding IDs that make a rule fire. What follows `unless` holds it back. */
function idsReadBy(expr: string): RegExp[] {
  const [firing = ''] = expr.split('unless');
  return [...firing.matchAll(/\bid=~?"(?<ids>[^"]+)"/g)].map(
    (match) => new RegExp(`^(?:${match.groups?.ids})$`),
  );
}

/** A summary with each label's name in place of its value. */
function summaryOf({ annotations }: AlertRule): string {
  return annotations.summary
    .replace(
      /\{\{ if .*?\}\}(?<first>.*?)\{\{ else \}\}(?<second>.*?)\{\{ end \}\}/g,
      '$<first> or $<second>',
    )
    .replace(/\{\{ \$(?:labels\.)?(?<name>\w+).*?\}\}/g, (_, name: string) => name.toUpperCase());
}

function alerts(): string {
  const rules = alertRules();
  const rows = ['critical', 'warning', 'info'].flatMap((severity) =>
    rules
      .filter(({ labels }) => labels.severity === severity)
      .map((rule) => [code(rule.alert), severity, rule.for ?? '', plain(summaryOf(rule))])
      .sort(),
  );
  if (rows.length !== rules.length)
    throw new Error('an alert has a severity other than critical, warning or info');
  return table(['Alert', 'Severity', 'After', 'Summary'], rows);
}

function graph(): string {
  const arrows = Object.entries(dependencies).flatMap(([from, others]) =>
    Object.entries(others).map(([to, how]) => `  ${from} -- ${how} --> ${to}`),
  );
  return ['```mermaid', 'flowchart LR', ...arrows, '```'].join('\n');
}

export const pageParts: Record<string, () => string> = {
  commands: () => program.commands.flatMap((command) => commandSection(command, [])).join('\n\n'),
  'target-flags': targets,
  'service-keys': () => configKeys(),
  'cluster-keys': () => configKeys('clusters'),
  'host-keys': () => configKeys('clusters', 'hosts'),
  thresholds,
  findings,
  figures: () =>
    table(
      ['Figure', 'Title', 'Component, resource', 'Floor', 'Limit', 'Harm'],
      byName(figureTypes).map(figureRow),
    ),
  metrics: metricTable,
  alerts,
  verbs: verbTable,
  graph,
};
