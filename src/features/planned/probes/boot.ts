import type { HostAccess } from '../../../access/access.ts';
import { AccessError, explain } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { measured, unmeasured } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { hasHostAccess } from '../../../core/config/hosts.ts';
import type { Observation } from '../../../core/observation.ts';
import { HostReport } from '../../../parse/host-report.ts';
import { readHostState } from '../../../parse/host-state.ts';
import { readBackupFiles, readBoot } from '../boot-reader.ts';

const calmMs = 300_000;
const watchfulMs = 25_000;

async function inspect(hosts: HostAccess, subject: string, extraMs: number): Promise<Observation[]> {
  const ask = async (verb: 'boot-state' | 'node-state'): Promise<HostReport> => {
    const report = new HostReport(outputOf(await hosts.run(subject, verb, [], extraMs)));
    if (!report.has('end')) throw new AccessError('invalid', `the output of ${verb} was cut short`);
    return report;
  };
  try {
    const [boot, host] = await Promise.all([ask('boot-state'), ask('node-state')]);
    const expiresAt = Date.now() + 2 * calmMs;
    return [
      { ...measured('master-boot', { subject }, readBoot(boot, readHostState(host), Date.now())), expiresAt },
      { ...measured('backups', { subject }, readBackupFiles(boot)), expiresAt },
    ];
  } catch (error) {
    const { reason, detail } = explain(error);
    // An older forced command lacks the verb. After any other failure, the last answer stands until it expires.
    return reason === 'absent'
      ? [{ ...unmeasured('master-boot', { subject }, error), expiresAt: Date.now() + 2 * calmMs }]
      : [measured('master-boot-failure', { subject }, { detail })];
  }
}

/** While its answer is about to be needed, or about to change. */
function isWatched({ report }: ProbeContext, address: string): boolean {
  const master = report?.planned.masters.find((it) => it.address === address);
  return Boolean(master?.cordonedSince ?? (master?.boot?.stopping || master?.boot?.faults.length));
}

export const bootProbe: Probe = {
  name: 'master-boot',
  cadence: 'round',
  applies: hasHostAccess,
  start() {
    const asked = new Map<string, { at: number; answered: boolean }>();
    const isDue = (context: ProbeContext, address: string): boolean => {
      const last = asked.get(address);
      const waitMs = last?.answered && !isWatched(context, address) ? calmMs : watchfulMs;
      return !last || performance.now() - last.at >= waitMs;
    };
    return async (context) => {
      const { hosts } = context.access;
      const found = context.topology.hosts.map(async ({ address }) => {
        if (!hosts?.reaches(address) || !isDue(context, address)) return [];
        const observations = await inspect(hosts, address, 2.5 * context.config.timeout);
        asked.set(address, { at: performance.now(), answered: observations[0]?.kind === 'master-boot' });
        return observations;
      });
      return (await Promise.all(found)).flat();
    };
  },
};
