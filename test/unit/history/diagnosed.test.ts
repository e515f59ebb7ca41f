import { expect, test } from 'vitest';
import { listed } from '../../../src/outputs/report/incidents.ts';
import { now } from '../../support/cluster.ts';
import { cordon, down, ready, withoutQuorum } from '../planned/support.ts';
import { folder, minute, running } from './rounds.ts';

/** The incidents that the diagnosis's own reports make, at one round a minute: the title, first round and end of each. */
function incidentsOf(clusters) {
  const { store, round } = running(folder(), { intervalMs: minute });
  let previous = [];
  for (const [n, cluster] of clusters.entries()) {
    const report = cluster.report({ previous });
    previous = report.findings;
    round(now + n * minute, report);
  }
  const end = now + clusters.length * minute;
  return store
    .incidents('prod', { now: end, limit: 9 })
    .map((it) => `${listed(it, 'prod', end).title} ${(it.start - now) / minute} ${(it.end - now) / minute}`)
    .reverse();
}

const calm = () => Array.from({ length: 4 }, () => ready());
const reboot = (n) => [cordon(ready(), [n]), down(cordon(ready(), [n]), n), cordon(ready(), [n])];

test.each([
  [
    'a rolling reboot',
    [...reboot(2), ...calm(), ...reboot(3), ...reboot(1)],
    ['Maintenance of master-02, master-03 and master-01 0 13'],
  ],
  ['a master that dies', [ready(), down(ready(), 2), down(ready(), 2)], ['etcd member down: master-02 1 3']],
  [
    'a dead master, and then lost quorum',
    [down(ready(), 2), withoutQuorum(ready(), 2, 3), down(ready(), 2)],
    ['etcd has no quorum 0 3'],
  ],
  [
    'a master that dies just after its maintenance',
    [...reboot(2), ready(), down(ready(), 2)],
    ['Maintenance of master-02 0 3', 'etcd member down: master-02 4 5'],
  ],
  [
    'a reboot that overruns',
    [...reboot(2).slice(0, 2), down(cordon(ready(), [2], 40), 2)],
    ['Maintenance of master-02 0 2', 'etcd member down: master-02 2 3'],
  ],
  [
    'a second master that goes during a reboot',
    [...reboot(2).slice(0, 2), withoutQuorum(cordon(ready(), [2]), 2, 3)],
    ['Maintenance of master-02 0 2', 'etcd has no quorum 2 3'],
  ],
])('%s', (_name, clusters, expected) => {
  expect(incidentsOf([...clusters, ...calm()])).toEqual(expected);
});
