import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { tarOf } from '../../support/archives.ts';
import { troubles } from '../../support/cli.ts';
import { report } from './support.ts';

const node = (name, status) => ({
  metadata: { name },
  status: {
    conditions: [{ type: 'Ready', status, lastTransitionTime: '2026-05-30T10:00:00Z' }],
    nodeInfo: { kubeletVersion: 'v1.32.6' },
  },
});
const items = [node('oak-1', 'True'), node('oak-2', 'Unknown')];
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

test.each([
  ['a YAML list', stringify({ items, metadata: { resourceVersion: '1' } }, { indentSeq: false })],
  ['an indented YAML list', stringify({ items })],
  [
    'a YAML list that begins with its metadata',
    stringify({ metadata: {}, items }).replace(' {}', '\n  continue: ""'),
  ],
  ['a YAML list with its kind at the end', stringify({ apiVersion: 'v1', items, kind: 'NodeList' })],
  ['a YAML array', stringify(items)],
  ['one YAML object', stringify(items[1])],
  ['YAML with masked values', stringify({ items }).replaceAll('v1.32.6', '***HIDDEN***')],
  ['a JSON list', json({ metadata: {}, items })],
  ['a JSON array', json(items)],
  ['JSON on one line', `${JSON.stringify({ items })}\n`],
])('nodes without a kind are read from %s', async (_form, text) => {
  expect(troubles(await report({ nodes: text }))).toEqual(['node-not-ready@oak-2']);
});

test('other objects without a kind are not taken for nodes', async () => {
  const machines = items.map(({ metadata, status }) => ({
    metadata,
    status: { conditions: status.conditions },
  }));
  await expect(report({ other: stringify({ items: machines }) })).rejects.toThrow('not recognised');
});

test("a pod's log that is saved under two paths is read once", async () => {
  const log = (words) => `I0309 10:00:00.000000       1 server.go:1] ${words}\n`;
  const pod = 'kube-apiserver-oak-1';
  const { inputs } = await report({
    logs: tarOf({
      [`oak-1/containers/${pod}_kube-system_kube-apiserver-${'a'.repeat(64)}.log`]: log('one run'),
      [`oak-1/pods/kube-system_${pod}_${'b'.repeat(32)}/kube-apiserver/0.log`]: log('one run'),
      [`oak-1/pods/kube-system_${pod}_${'b'.repeat(32)}/kube-apiserver/1.log`]: log('two run'),
    }),
  });
  expect(inputs?.map(({ file }) => file.slice(-5))).toEqual(['a.log', '1.log']);
});
