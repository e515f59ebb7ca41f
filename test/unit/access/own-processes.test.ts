import { expect, test, vi } from 'vitest';
import { etcdLog } from '../../../src/features/etcd/probes/log.ts';
import { etcdProcesses } from '../../../src/features/hosts/probes/own-processes.ts';
import { readVitals } from '../../../src/features/hosts/readers/vitals.ts';

const main = 'cgroup:0::/system.slice/etcd.service';
const events = 'cgroup:0::/system.slice/etcd-events.service';

test.for([
  ['by its unit', 'etcd1', [events, main], [1]],
  ['for Events, by its unit', 'etcd1-events', [events, main], [0]],
  ['as none, while only the one for Events runs', 'etcd1', [events], []],
  ['by its environment', 'etcd1', ['env:ETCD_NAME=etcd1-events', 'env:ETCD_NAME=etcd1'], [1]],
  ['by its name, whatever its unit', 'a-events', [`flag:--name=a-events\n${main}`], [0]],
  ['as either, where nothing tells them apart', 'etcd1', ['', ''], [0, 1]],
] as const)("a member's process is found %s", ([, name, details, expected]) => {
  const lines = details.flatMap((text, pid) =>
    `comm:etcd\n${text}`.split('\n').map((one) => `${pid}/${one}`),
  );
  const { processes } = readVitals(lines.join('\n'));
  expect(etcdProcesses(processes, [name]).map((one) => processes.indexOf(one))).toEqual(expected);
});

test.for([
  ['etcd1', 'etcd'],
  ['etcd1-events', 'etcd-events'],
])("under kubespray, %s's log is that of the unit %s", async ([name, unit]) => {
  const run = vi.fn(() => Promise.resolve({ code: 0, stdout: '1\n', stderr: '' }));
  await etcdLog.start()({
    config: { distribution: 'kubespray', hosts: [], etcd: { log: { source: 'auto' } } },
    access: { hosts: { reaches: () => true, run } },
    topology: { members: [{ id: '1', name, host: '192.0.2.11' }], hosts: [] },
  } as never);
  expect(run.mock.calls).toEqual([['192.0.2.11', 'etcd-log-journal', [unit, '0']]]);
});
