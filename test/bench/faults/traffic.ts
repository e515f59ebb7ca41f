import { setTimeout as sleep } from 'node:timers/promises';
import { faults, startControllers, type Controllers, type Lab } from '../../lab/index.ts';
import { repeating, startExtensions } from '../../lab/kubernetes/extensions.ts';
import type { WebhookOptions } from '../../lab/kubernetes/extensions.ts';
import type { Scenario } from './scenario.ts';

const loopback = { members: 1, apiservers: 1 };

let controllers: Controllers;
const prepare = async (lab: Lab) => (controllers = await startControllers(lab));

function badWrites(id: string, webhook: WebhookOptions): Scenario['inject'] {
  return async (lab, dice) => {
    const extensions = await startExtensions(lab);
    const clients = dice.between(6, 12);
    const undos = [
      await extensions.webhook('guard.lab.example', webhook),
      ...Array.from({ length: clients }, () => repeating(extensions.write)),
    ];
    return {
      what: `${clients} writers`,
      causes: [{ ids: [id], hosts: [lab.kube.apiserver(1).host.address], subject: 'guard.lab.example' }],
      undo: async () => void (await Promise.all([...undos.map((undo) => undo()), extensions.stop()])),
    };
  };
}

export const trafficScenarios: Scenario[] = [
  {
    name: 'slow-requests',
    places: ['service/calls'],
    kind: 'statistical',
    loopback,
    shows: ['apiserver-requests-slow'],
    inject: badWrites('webhook-slow', { afterMs: 1500 }),
  },
  {
    name: 'failing-requests',
    places: ['service/calls'],
    kind: 'statistical',
    loopback,
    shows: ['apiserver-requests-failing'],
    inject: badWrites('webhook-failing', { does: 'error' }),
  },
  {
    name: 'controller-stopped',
    places: ['controller/process'],
    kind: 'outage',
    loopback,
    prepare,
    async inject(_lab, dice) {
      const controller = dice.pick([controllers.manager, controllers.scheduler]);
      const undo = await faults.stoppedController(controller);
      // Until its lease runs out, a standby could still be on its way.
      await sleep(15_000);
      return {
        what: `${controller.name}, 15 s ago`,
        causes: [{ ids: ['controller-down'], hosts: [] }],
        undo,
      };
    },
  },
  {
    name: 'lease-changing-hands',
    places: ['controller/process'],
    kind: 'statistical',
    loopback,
    prepare,
    async inject(_lab, dice) {
      const times = dice.between(4, 6);
      await faults.changingHands(controllers, times);
      return {
        what: `${times} times`,
        causes: [{ ids: ['controller-lease-lost', 'controller-restarting'], hosts: [] }],
      };
    },
  },
  {
    name: 'rolling-restart',
    kind: 'none',
    loopback: { apiservers: 3 },
    async inject(lab) {
      for (const server of lab.kube.apiservers) {
        await server.daemon.restart('SIGTERM');
        await lab.kube.ready([server]);
      }
      // A finding clears in the third round.
      await sleep(45_000);
      return { what: 'every API server, 45 s ago', causes: [] };
    },
  },
];
