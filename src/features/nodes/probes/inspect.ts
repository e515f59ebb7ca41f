import { z } from 'zod';
import type { HostAccess, KubeAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import type { nodeVerbs } from '../../../access/hosts/node-verbs.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { readHostCertificates } from '../readers/host-certificates.ts';
import { readHostLogs } from '../readers/host-logs.ts';
import { HostReport } from '../../../parse/host-report.ts';
import { readHostState } from '../../../parse/host-state.ts';
import { readPing } from '../../../parse/ping.ts';
import { observe } from '../../../access/probe.ts';
import { cached } from '../../../access/kube/cached.ts';

/** For journalctl and a search of /proc on a busy node. */
const verbMs = 2000;
const pings = 4;

const clientCaPath = '/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication';
const clientCaSchema = z.object({ data: z.object({ 'client-ca-file': z.string() }) });

/** The CAs whose client certificates the API servers accept, as they publish them. Null if that cannot be read. */
export async function readClientCa(kube: KubeAccess): Promise<string | null> {
  const found = await cached(kube, clientCaPath, clientCaSchema).catch(() => undefined);
  return found?.data['client-ca-file'] ?? null;
}

export function inspectHost(
  hosts: HostAccess,
  subject: string,
  address: string,
  clientCa: Promise<string | null>,
): Promise<Observation>[] {
  async function ask(verb: keyof typeof nodeVerbs): Promise<HostReport> {
    const report = new HostReport(outputOf(await hosts.run(address, verb, [], verbMs)));
    // Half an answer would read as "no CNI config" or "the kubelet is not running".
    if (!report.has('end')) throw new AccessError('invalid', `the output of ${verb} was cut short`);
    return report;
  }
  return [
    observe('node-host', { subject }, async () => readHostState(await ask('node-state'))),
    observe('node-certificates', { subject }, async () => {
      const report = await ask('node-certificates');
      if (report.has('unreadable'))
        throw new AccessError('denied', "the kubelet's certificates need root: set ssh.sudo");
      return readHostCertificates(report, await clientCa);
    }),
    observe('node-log', { subject }, async () => {
      const log = readHostLogs(await ask('node-logs'), Date.now());
      if (log.logs.length > 0) return log;
      throw new AccessError(
        'absent',
        'no kubelet or runtime log is readable, in the journal or in /var/log: ssh.sudo may help',
      );
    }),
  ];
}

/** Tells a node that is gone from one that only planeprobe cannot reach. */
export async function pingNode(
  hosts: HostAccess,
  master: { address: string; label: string },
  address: string,
  readyAddress: string | undefined,
): Promise<Value<'node-ping'>> {
  async function ping(target: string): Promise<Value<'ping'>> {
    const result = await hosts.run(master.address, 'ping', [target, pings, '0.2'], verbMs);
    const counts = readPing(result.stdout) ?? readPing(outputOf(result));
    if (!counts) throw new AccessError('invalid', 'ping printed no summary');
    return counts;
  }
  const [{ sent, received }, control] = await Promise.all([
    ping(address),
    readyAddress ? ping(readyAddress) : null,
  ]);
  return { from: master.label, sent, received, wellNodeAnswers: control && control.received > 0 };
}
