import { readFileSync } from 'node:fs';
import { join, matchesGlob } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findingTypes } from '../../../src/features/features.ts';
import { playbook, playbookIds } from '../../../src/outputs/report/playbooks.ts';
import { metrics } from '../../../src/app/server/metrics/table.ts';
import { alertRules, panelQueries, readYaml, ruleFiles, ruleTestFiles } from '../../support/alerts.ts';

const findingIds = Object.keys(findingTypes);
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);

describe('playbooks', () => {
  test.each(findingIds)('%s has one, with every part', (id) => {
    const headings = matches(playbook(id)?.body ?? '', /^## (.*)/gm);
    expect(headings).toEqual(['Meaning', 'Impact', 'Confirm', 'What to do', 'What not to do']);
  });

  test('none is left over from a finding that is gone', () => {
    expect(playbookIds().filter((id) => !findingIds.includes(id))).toEqual(['etcdctl', 'planeprobe-down']);
  });

  test.each(['../package', 'etcd-alarm.md', 'ansible', '__proto__', ''])('%j is not one', (id) => {
    expect(playbook(id)).toBeUndefined();
  });
});

describe('rules and panels', () => {
  const queries = [...alertRules.map(({ expr }) => expr), ...panelQueries];

  test.each(queries)('%s names only exported metrics, labels and findings', (query) => {
    const selectors = [...query.matchAll(/\b(planeprobe_(?!url\b)\w+)(?:\{([^}]*)\})?/g)];
    expect(selectors.length > 0 || query.includes('up{job="planeprobe"}')).toBe(true);
    for (const [, name, matchers = ''] of selectors) {
      const exported = metrics.find((metric) => metric.name === name);
      expect(exported, name).toBeDefined();
      for (const label of matches(matchers, /(\w+)\s*[=!]~?=?\s*"/g)) {
        expect(['cluster', ...exported!.labels]).toContain(label);
      }
      for (const pattern of matches(matchers, /\bid\s*=~?\s*"([^"]*)"/g)) {
        for (const id of pattern.includes('(') ? [pattern] : pattern.split('|')) {
          expect(
            findingIds.some((known) => new RegExp(`^(${id})$`).test(known)),
            id,
          ).toBe(true);
        }
      }
    }
  });

  test.each(alertRules)('$alert has a severity, a summary and a runbook', ({ expr, labels, annotations }) => {
    expect(['critical', 'warning', 'info']).toContain(labels.severity);
    expect(labels.source).toBe('planeprobe');
    expect(annotations.summary).toBeTruthy();
    const [base, id] = annotations.runbook_url!.split('/playbooks/');
    if (!expr.startsWith('absent(')) expect(base).toContain('$labels.planeprobe_url');
    const byFinding = id === '{{ $labels.id }}' && expr.includes('planeprobe_finding');
    expect(byFinding || playbookIds().includes(id!)).toBe(true);
  });

  const cases = ruleTestFiles.flatMap((file) =>
    readYaml(file).tests.flatMap(({ alert_rule_test = [], promql_expr_test = [] }) => [
      ...alert_rule_test.map(({ alertname, exp_alerts = [] }) => [alertname, exp_alerts.length > 0]),
      ...promql_expr_test.map(({ expr, exp_samples = [] }) => [
        matches(expr, /alertname="(\w+)"/g)[0],
        exp_samples.length > 0,
      ]),
    ]),
  );

  test.each(alertRules)('$alert has a case that fires and one that stays quiet', ({ alert }) => {
    expect(cases).toContainEqual([alert, true]);
    expect(cases).toContainEqual([alert, false]);
  });

  // FindingExplained holds back the ticket of an effect, so a cause with no alert would silence the whole fault.
  test('each finding has an alert, or a reason to have none', () => {
    const reasons = {
      'only files raise it':
        /^(kubespray-|log-|capi-reconcile-|client-(access|connection|side)-|service-failing|certificate-rejected|etcd-(cluster-id|data-corrupt|member-not-serving|membership))/,
      'its alert counts the restarts': /^(apiserver|etcd)-restarting$/,
      'it is advice': /^etcd-(even-members|memory-outlier)$/,
      'it is planned, and pages if it lasts': /^(etcd-member-defragmenting|master-in-maintenance)$/,
    };
    const alerted = alertRules
      .flatMap(({ expr }) => matches(expr.split('unless')[0]!, /\bid=~?"([^"]+)"/g))
      .map((ids) => new RegExp(`^(${ids})$`));
    const covered = [...alerted, ...Object.values(reasons)];
    expect(findingIds.filter((id) => !covered.some((pattern) => pattern.test(id)))).toEqual([]);
  });

  test('the example config loads every rule file', () => {
    const [pattern] = readYaml('alerts/examples/prometheus.yml').rule_files;
    expect(ruleFiles.filter((file) => !matchesGlob(file, join('alerts/examples', pattern)))).toEqual([]);
  });

  test('the inhibitions name only alerts that exist', () => {
    const text = readFileSync('alerts/examples/alertmanager.yml', 'utf8');
    const named = matches(text, /alertname[=!]~?"([^"]+)"/g).flatMap((names) => names.split('|'));
    const unknown = named.filter(
      (name) => !alertRules.some(({ alert }) => new RegExp(`^${name}$`).test(alert)),
    );
    expect(named.length).toBeGreaterThan(10);
    expect(unknown).toEqual([]);
  });
});
