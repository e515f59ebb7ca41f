import { observe } from '../../access/probe.ts';
import type { Probe } from '../../access/probe.ts';
import { hasEtcdAccess } from '../../core/config/hosts.ts';
import type { Discovery } from './discovery.ts';

const about = { subject: 'cluster' };

/** These two run ahead of the other probes, which ask whatever they have found. */
export function discoveryProbes(discovery: Discovery): Probe[] {
  return [
    {
      name: 'etcd-members',
      cadence: 'round',
      applies: hasEtcdAccess,
      start: () => async (context) => {
        const leader = context.report?.members.find(({ role }) => role === 'leader')?.endpoint;
        return [
          await observe('member-list', about, async () => ({
            members: await discovery.refreshMembers(leader),
          })),
        ];
      },
    },
    {
      name: 'apiserver-discovery',
      cadence: { everyMs: 30_000 },
      applies: (config) => config.kubernetes !== undefined,
      start: () => async () => [
        await observe('apiserver-list', about, async () => ({
          servers: await discovery.refreshApiServers(),
        })),
      ],
    },
  ];
}
