import parseDuration from 'parse-duration';
import { expect, test } from 'vitest';
import { outageEffects } from '../../../src/app/server/metrics/outages.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { inputOf, readRecording } from '../../bench/faults/recording.ts';
import { alertRules, readYaml, type AlertRule } from '../../support/alerts.ts';

function named(matchers: string[]): AlertRule[] {
  const [, severity] = /severity="(\w+)"/.exec(matchers.join()) ?? [];
  const [, operator = '=', names = '.*'] = /alertname([=!][~=]?)"([^"]+)"/.exec(matchers.join()) ?? [];
  const pattern = new RegExp(`^(${names})$`);
  return alertRules
    .filter(({ labels }) => labels.severity === (severity ?? labels.severity))
    .filter(({ alert }) => pattern.test(alert) === operator.startsWith('='));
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

test('EtcdNoQuorum holds back its own causes, so nothing holds it back', () => {
  expect(heldPages.map(([, { alert }]) => alert)).not.toContain('EtcdNoQuorum');
});

function recorded(name: string) {
  const { bundle } = readRecording(new URL(`../../fixtures/faults/${name}.json.gz`, import.meta.url));
  return diagnose(inputOf(bundle, {}));
}

const effectsIn = (report) =>
  outageEffects.samples(report).map(([it]) => `${it.cause_id} > ${it.id || 'slowness'} ${it.subject}`);

test.each([
  ['killed-member', ['etcd-member-down > apiserver-slow', 'etcd-member-down > slowness']],
  [
    'frozen-member',
    ['etcd-member-down > apiserver-down', 'etcd-member-down > slowness', 'apiserver-down > slowness'],
  ],
])('%s holds back the pages of its own master only', (name, effects) => {
  const held = effectsIn(recorded(name)).filter((it) => it.includes('master-'));
  expect(held).toEqual(effects.map((it) => `${it} master-1`));
});

test('a slow disk is no outage, and holds back no page', () => {
  const report = recorded('slow-disk-leader');
  expect(report.findings.map(({ id }) => id)).toContain('etcd-slow-disk');
  expect(effectsIn(report).join()).not.toContain('etcd-slow-disk');
});

test('two outages that explain each other both page', () => {
  const report = recorded('killed-member');
  const member = report.findings.find(({ id }) => id === 'etcd-member-down')!;
  member.explainedBy = [{ id: 'apiserver-down', subject: member.subject }];
  expect(effectsIn(report).filter((it) => /> (etcd-member|apiserver)-down/.test(it))).toEqual([]);
});
