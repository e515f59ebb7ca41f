import { expect, test } from 'vitest';
import { answers, clueAnswers } from '../../../src/outputs/report/glance.ts';
import { mastersSection } from '../../../src/outputs/report/masters.ts';
import { readRecording, replay } from '../../bench/faults/recording.ts';
import { address } from '../../support/cluster.ts';
import { down, ready, soundBoot } from '../planned/support.ts';

function recorded(name: string) {
  const { bundle } = readRecording(new URL(`../../fixtures/faults/${name}.json.gz`, import.meta.url));
  return replay({ what: name, causes: [], bundle }, { name }).reports.check![0];
}

test.each([
  ['authorization-webhook-slow', /^A service that the API server calls: [\d.]+:\d+$/],
  ['token-webhook-down', /^A service that the API server calls: /],
])('%s has a plain name, and an answer to each of the four questions', (name, cause) => {
  const report = recorded(name);
  expect(answers(report).find(({ finding }) => finding)!.text).toMatch(cause);
  expect(clueAnswers(report).map(({ label }) => label)).toEqual([
    'Time goes to',
    'Unusual',
    'Changed',
    'New in logs',
  ]);
});

test('a healthy cluster and a named cause raise no questions', () => {
  for (const cluster of [ready(), down(ready(), 2)]) expect(clueAnswers(cluster.report())).toEqual([]);
});

test('"may fail" is not said alone where the endpoint is one master', () => {
  const pinned = ready();
  const endpoint = { name: 'api.example', addresses: [address(1)] };
  for (const n of [1, 2, 3]) pinned.add('master-boot', address(n), { ...soundBoot, endpoint });
  const words = (cluster) => mastersSection(cluster.report()).blocks[0].text.join(' ');
  expect(words(pinned)).toMatch(/may fail\. But the cluster's endpoint is master-01 itself/);
  expect(words(ready())).toMatch(/may fail\.$/);
});
