import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { analyzed, clock, fixture } from './analyzed.ts';
import { capi, cloningFailed } from './objects.ts';

const { deployment, machine } = capi('v1beta2', clock);
const items = [
  ...deployment('md-0', [0, 3], 9, cloningFailed(9)),
  ...deployment('md-1', [12, 12], 30),
  machine('a', 'MachineSet/md-1-abc12', 'unschedulable', 30),
  machine('b', 'MachineSet/md-1-abc12', 'ready', 0),
];
const list = { apiVersion: 'v1', items, kind: 'List' };
const logs = [
  'succeeded',
  'failed-yaml',
  'failed-colour-vv',
  'failed-loop-vvv',
  'half-built-log-path',
  'controller',
];
const samples: [string, string][] = [
  ...[...logs.map((name) => `${name}.log`), 'describe-v1beta1.txt', 'describe-v1beta2.txt'].map((name) => [
    name,
    fixture(name),
  ]),
  ['YAML', stringify(list, { indentSeq: false, aliasDuplicateObjects: false })],
  ['JSON', `${JSON.stringify(list, null, 4)}\n`],
];

const wrappers: ((line: string) => string)[] = [
  (line) => `${line}\r`,
  (line) => `> ${line}`,
  (line) => `\x1b[0;32m${line}\x1b[0m`,
  (line) => `2026-12-25T08:59:00.0000000Z ${line}`,
  (line) => `2026-12-25T08:59:00.000000000Z stdout F ${line}`,
  (line) => `Dec 25 08:59:00 deploy runner[812]: ${line}`,
  (line) => JSON.stringify({ log: `${line}\n`, stream: 'stdout', time: '2026-12-25T08:59:00Z' }),
];
const noise = fc.array(
  fc.constantFrom(
    '',
    'Any idea what went wrong?',
    'ok thanks',
    'failed again, fatal',
    'Connection to 192.0.2.11 closed.',
  ),
  { maxLength: 4 },
);

const conclusion = ({ status, findings }: Awaited<ReturnType<typeof analyzed>>) =>
  JSON.stringify([
    status,
    findings.map(({ id, subject, role, summary, evidence, next }) => [
      id,
      subject,
      role,
      summary,
      evidence,
      next,
    ]),
  ]).replace(/in:\d+/g, '');

describe.each(samples)('%s', (name, text) => {
  const lines = text.trimEnd().split('\n');

  test('wrappers and noise change nothing', async () => {
    const expected = conclusion(await analyzed(text));
    const records = lines.flatMap((line, at) => (/^(?:TASK|PLAY|[IE]1225) /.test(line) ? at : []));
    const property = fc.asyncProperty(
      fc.constantFrom(...wrappers),
      noise,
      fc.subarray([0, ...records, lines.length]),
      async (wrap, extra, places) => {
        const noisy = [...lines, ''].flatMap((line, at) => (places.includes(at) ? [...extra, line] : line));
        expect(conclusion(await analyzed(`${noisy.map(wrap).join('\n')}\n`))).toBe(expected);
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 25 });
  });

  test('a cut at any byte invents nothing', async () => {
    const whole = await analyzed(text);
    const bytes = Buffer.from(text);
    const plain = stripVTControlCharacters(text);
    const property = fc.asyncProperty(fc.nat(bytes.length), async (length) => {
      const cut = await analyzed(bytes.subarray(0, length));
      expect(cut.everything).not.toMatch(/correct-h|k7x2mq\.9f3|NaN|undefined/);
      const sure = cut.findings.filter(({ severity, role }) => severity !== 'info' && role !== 'suspected');
      // The first of its two runs failed in another task, on either host.
      if (name !== 'half-built-log-path.log') {
        for (const { id, subject } of sure)
          expect(whole.findings).toContainEqual(
            expect.objectContaining(subject === 'Cluster API' ? { id } : { id, subject }),
          );
      }
      if (!cut.run) return;
      if (whole.status !== 'ok') expect(cut.status).not.toBe('ok');
      for (const { task, seconds } of cut.run.slowest)
        expect(plain).toMatch(new RegExp(`${task.replace(/\W/g, '.')} -+ ${seconds.toFixed(2)}s`));
      for (const { host, changed } of cut.run.recap)
        expect(plain).toMatch(new RegExp(`${host} +: ok=\\d+ +changed=${changed} `));
    });
    await fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 60) });
  });
});
