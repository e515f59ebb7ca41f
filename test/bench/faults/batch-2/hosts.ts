import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NamespaceHost } from '../../../lab/index.ts';
import { namedWebhook, resolveWith, retiredResolver } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { keptStarting, memberEffects, together } from './parts.ts';

/** The least of several counts, since commands over SSH come and go. */
async function lastingTasks(host: NamespaceHost): Promise<number> {
  const file = host.cgroups.hierarchies.map(({ dir }) => join(dir, 'pids.current')).find(existsSync)!;
  const counts: number[] = [];
  for (let n = 0; n < 15; n++) counts.push(await sleep(100).then(() => Number(readFileSync(file, 'utf8'))));
  return Math.min(...counts);
}

export const hostFaults = [
  // kubernetes/kubernetes#79466, kubernetes/kubernetes#125242
  withUser(
    { name: 'master-out-of-pids', hosts: true, places: ['host/process'], alsoTrue: memberEffects },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        const { host } = member;
        const script = 'for n in $(seq 300); do sleep 600 & done; echo leaked; wait';
        const agent = host.spawn(['sh', '-c', script], { name: 'agent' });
        await agent.until(() => agent.log().includes('leaked'));
        // Stands for the next thread that it needs. It then has too few to start.
        await member.kill();
        const value = String((await lastingTasks(host)) + 3);
        const lift = host.cgroups.limit({ file: 'pids.max', value, lifted: 'max' });
        const undo = together([keptStarting(member), async () => lift()]);
        return { what: `${host.name}, ${value} tasks`, causes: blame({}, host), undo };
      },
    }),
  ),

  // kubernetes/kubernetes#106951, kubernetes-sigs/kind#1077
  withUser(
    {
      name: 'resolver-retired',
      hosts: true,
      places: ['host/config', 'host/network', 'network/network', 'service/network'],
      alsoTrue: ['webhook-slow', 'webhook-failing', 'apiserver-slow'],
      // An API server reads the file anew only every 5 s.
      watchSeconds: 20,
    },
    async (lab) => {
      await namedWebhook(lab);
      const inject = async () => {
        const { host } = lab.member(2);
        resolveWith(host, retiredResolver, lab.operator.address);
        return { what: "master-2's first name server is silent", causes: blame({}, host) };
      };
      return { inject };
    },
  ),
];
