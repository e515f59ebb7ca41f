import parseDuration from 'parse-duration';
import { expect, test } from 'vitest';
import { alertRules, readYaml, type AlertRule } from '../../support/alerts.ts';

function named(matchers: string[]): AlertRule[] {
  const [, severity] = /severity="(\w+)"/.exec(matchers.join()) ?? [];
  if (severity) return alertRules.filter(({ labels }) => labels.severity === severity);
  const [, operator, names] = /alertname([=!]~?)"([^"]+)"/.exec(matchers.join())!;
  const pattern = new RegExp(`^(${names})$`);
  return alertRules.filter(({ alert }) => pattern.test(alert) === operator.startsWith('='));
}

const heldPages: [AlertRule, AlertRule][] = readYaml(
  'alerts/examples/alertmanager.yml',
).inhibit_rules.flatMap(({ source_matchers, target_matchers }) => {
  const pages = named(target_matchers).filter(({ labels }) => labels.severity === 'critical');
  return named(source_matchers).flatMap((source) => pages.map((page) => [source, page]));
});

/** ControlPlaneSlow also waits in its expression, for seven rounds. */
const waitMs = (rule: AlertRule) =>
  parseDuration(rule.for ?? '0s')! + (rule.alert === 'ControlPlaneSlow' ? 90_000 : 0);

test('no page fires before the alert that inhibits it', () => {
  const early = heldPages.filter(([source, page]) => waitMs(page) < waitMs(source));
  expect(heldPages.length).toBeGreaterThan(10);
  expect(early.map((pair) => pair.map(({ alert }) => alert))).toEqual([]);
});

test('a silenced PlaneprobeBlind holds back no page', () => {
  expect(heldPages.map(([{ alert }]) => alert)).not.toContain('PlaneprobeBlind');
});
