// The way that kubectl takes, with haproxy as the balancer.
import { faults, type Balancer, type NodeLab } from '../../lab/index.ts';
import type { Dice } from './dice.ts';
import type { Injected, Place, Scenario } from './scenario.ts';

function balanced(
  name: string,
  kind: Scenario['kind'],
  places: Place[],
  inject: (balancer: Balancer, dice: Dice, lab: NodeLab) => Promise<Injected>,
): Scenario {
  return {
    name,
    kind,
    places,
    balancer: true,
    inject: (lab, dice, balancer) => inject(balancer!, dice, lab),
  };
}

const at = ({ address }: Balancer, id: string) => [
  { ids: [id], hosts: [address], suspect: 'balancer' as const },
];

export const wayScenarios: Scenario[] = [
  balanced('balancer-healthy', 'none', [], async () => ({ what: '', causes: [] })),
  balanced('balancer-down', 'outage', ['balancer/process', 'balancer/network'], async (balancer) => ({
    what: '',
    causes: at(balancer, 'balancer-down'),
    undo: await faults.stoppedBalancer(balancer),
  })),
  balanced(
    'balancer-slow',
    'statistical',
    ['balancer/network', 'balancer/queue', 'balancer/calls', 'balancer/config'],
    async (balancer, dice) => {
      const ms = dice.between(500, 1500);
      return {
        what: `${ms} ms`,
        causes: at(balancer, 'balancer-slow'),
        undo: await faults.slowBalancer(balancer, ms),
      };
    },
  ),
  balanced('dead-backend', 'statistical', ['balancer/config', 'balancer/network'], async (balancer, dice) => {
    const server = dice.pick(balancer.servers);
    const undo = await faults.deadBackend(balancer, server);
    return { what: server.host.name, causes: at(balancer, 'balancer-backend-failing'), undo };
  }),
  balanced(
    'slow-backend',
    'statistical',
    ['balancer/network', 'balancer/calls', 'balancer/config'],
    async (balancer, dice) => {
      const [server, ms] = [dice.pick(balancer.servers), dice.between(500, 1500)];
      const undo = await faults.slowBackend(balancer, server, ms);
      return { what: `${server.host.name}, ${ms} ms`, causes: at(balancer, 'balancer-slow'), undo };
    },
  ),
  balanced('frozen-apiserver', 'outage', ['apiserver/process'], async (balancer, dice) => {
    const server = dice.pick(balancer.servers);
    const causes = [{ ids: ['apiserver-down'], hosts: [server.host.address], suspect: 'apiserver' as const }];
    return { what: server.host.name, causes, undo: await faults.frozenApiServer(server) };
  }),
  ...[6443, 2379].map((port) =>
    balanced(`port-${port}-loss`, 'statistical', ['network/network'], async (_, dice, lab) => {
      const [{ host }, percent] = [dice.pick(lab.members), dice.between(15, 30)];
      return {
        what: `${host.name}, ${percent}%`,
        causes: [{ ids: ['client-path-loss'], hosts: [host.address], suspect: 'network' }],
        undo: await faults.portLoss(host, port, percent),
      };
    }),
  ),
];
