import { faults, type Lab } from '../../lab/index.ts';
import type { Dice } from './dice.ts';
import type { Injected, Scenario } from './scenario.ts';

type Load = (lab: Lab, account: faults.Account, traffic: { connections: number }) => Promise<faults.Client>;

function overload(load: Load, fewest: number, most: number, subject?: string) {
  return async (lab: Lab, dice: Dice): Promise<Injected> => {
    const account = await faults.serviceAccount(lab, 'backup', dice.pick(['sync', 'agent', 'scanner']));
    const connections = dice.between(fewest, most);
    const { stop } = await load(lab, account, { connections });
    const hosts = [lab.kube.apiserver(1).host.address];
    return {
      what: `${account.user}, ${connections} at once`,
      causes: [{ ids: ['client-overload'], hosts, subject: subject ?? account.user, suspect: 'requests' }],
      undo: stop,
    };
  };
}

function harmless(connections: number, pauseMs: number) {
  return async (lab: Lab): Promise<Injected> => {
    const account = await faults.serviceAccount(lab, 'shop', 'web');
    const path = '/api/v1/namespaces/default';
    const { stop } = await faults.apiClient(lab, account, { path, connections, pauseMs });
    return { what: `${connections} small reads every ${pauseMs} ms`, causes: [], undo: stop };
  };
}

/** The lab's API servers do not cache ConfigMaps, so etcd sends all 10 MB each time. */
const largeLists: Load = async (lab, account, { connections }) => {
  await faults.storeConfigMaps(lab, 10, lab.kube.apiserver(1));
  return faults.apiClient(lab, account, { path: '/api/v1/configmaps', connections });
};

/** The API server looks up the namespace of each such write with its own client, which so sends the most requests. */
async function busyLoopback(lab: Lab): Promise<Injected> {
  const account = await faults.serviceAccount(lab, 'shop', 'web');
  const body = () => ({ metadata: { name: 'settings' } });
  const path = '/api/v1/namespaces/absent/configmaps';
  const { stop } = await faults.apiClient(lab, account, { path, body, connections: 8 });
  return { what: 'writes to a namespace that does not exist', causes: [], undo: stop };
}

const cases: Scenario[] = [
  // The round before the first samples names only the resource.
  {
    name: 'cached-lists',
    places: ['client/load'],
    kind: 'statistical',
    alsoTrue: ['client-overload'],
    inject: overload(faults.listFlood, 30, 60),
  },
  {
    name: 'uncached-lists',
    places: ['client/load'],
    kind: 'statistical',
    alsoTrue: ['client-overload', 'etcd-large-requests'],
    inject: overload(largeLists, 12, 20),
  },
  {
    name: 'write-storm',
    places: ['client/load'],
    kind: 'statistical',
    inject: overload(faults.writeStorm, 120, 180),
  },
  {
    name: 'watches',
    places: ['client/load'],
    kind: 'statistical',
    inject: overload(faults.manyWatches, 4000, 6000, 'watches of pods'),
  },
  { name: 'chatty-client', kind: 'none', inject: harmless(2, 10) },
  { name: 'loopback-client', kind: 'none', inject: busyLoopback },
  { name: 'harmless-bursts', kind: 'none', inject: harmless(40, 7000) },
];

export const clientScenarios = (['1.30', '1.34'] as const).flatMap((kubernetes) =>
  cases.map((it): Scenario => ({
    ...it,
    name: `${it.name}-${kubernetes}`,
    loopback: { members: 1, apiservers: 1, kubernetes, apiserverFlags: faults.fewSeats },
  })),
);
