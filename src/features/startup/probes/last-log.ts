import { z } from 'zod';
import type { HostAccess, KubeAccess } from '../../../access/access.ts';
import { AccessError, explain } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { pageOf } from '../../../access/reply.ts';
import { measured, observe } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { guessedHosts } from '../../../access/guessed-hosts.ts';
import { etcdLogPathOf, hasHostAccess } from '../../../core/config/hosts.ts';
import type { ClusterConfig } from '../../../core/config/schema.ts';
import type { ApiServerFacts, MemberFacts } from '../../../core/facts.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { hostAt } from '../../../core/topology.ts';
import { withoutController } from '../controllers.ts';
import { components, isController } from '../observations.ts';
import type { Component } from '../observations.ts';
import { backOffSeconds, fatalIn, readLastLog, refusalIn } from './read.ts';

type LastLog = Value<'last-log'>;

const waitingSchema = z.object({ reason: z.string(), message: z.string().default('') });
const containerSchema = z.object({ state: z.object({ waiting: waitingSchema.optional() }) });
const podSchema = z.object({ status: z.object({ containerStatuses: z.array(containerSchema) }) });

async function onHost(
  hosts: HostAccess,
  config: ClusterConfig,
  address: string,
  component: Component,
): Promise<LastLog> {
  const usual = readLastLog(outputOf(await hosts.run(address, 'last-log', [component])));
  const path = etcdLogPathOf(config, address);
  if (component !== 'etcd' || path === undefined || usual.fatal) return usual;
  try {
    return {
      ...usual,
      fatal: readLastLog(outputOf(await hosts.run(address, 'last-log-file', [path]))).fatal,
    };
  } catch {
    // The verb is optional.
    return usual;
  }
}

/** Between two tries, the kubelet gives the log of the container that has ended. */
async function fromPod(kube: KubeAccess, node: string, component: Component): Promise<LastLog> {
  const pod = `${component}-${node}`;
  const podPath = `/api/v1/namespaces/kube-system/pods/${encodeURIComponent(pod)}`;
  const path = `${podPath}/log?tailLines=1000`;
  const read = async (query: string, log: string): Promise<LastLog['fatal']> =>
    fatalIn(pageOf(await kube.get(path + query, { accept: '*/*' })).split('\n'), log);
  try {
    const status = podSchema.safeParse(await kube.json(podPath)).data?.status;
    const waiting = status?.containerStatuses.flatMap(({ state }) => state.waiting ?? []) ?? [];
    const refusal = refusalIn(
      waiting.map(({ reason, message }) => `${reason}: ${message}`),
      `pod ${pod}`,
    );
    // A container that was never made has no log.
    if (refusal) return { running: null, fatal: null, refusal };
    const fatal =
      (await read('', `pod ${pod}`)) ??
      // It is refused if there was no run before.
      (await read(`&previous=true&sinceSeconds=${backOffSeconds}`, `the previous run of pod ${pod}`).catch(
        () => null,
      ));
    return { running: null, fatal };
  } catch (error) {
    // The right to read these logs is optional.
    const { reason, detail } = explain(error);
    throw new AccessError(reason === 'denied' ? 'absent' : reason, detail);
  }
}

function observeLog(
  context: ProbeContext,
  subject: string,
  peer: Component,
): Promise<Observation> | undefined {
  const { hosts, kube } = context.access;
  const node = hostAt(context.topology, subject)?.node;
  const [first, second] = [
    ...(hosts?.reaches(subject) ? [() => onHost(hosts, context.config, subject, peer)] : []),
    ...(kube && node ? [() => fromPod(kube, node, peer)] : []),
  ].map((read) => () => observe('last-log', { subject, peer }, read));
  return first?.().then(async (found) => {
    const other = found.missing && (await second?.());
    return other?.value ? other : found;
  });
}

/** After a short window, the first diagnosis of `check` may come before the other probes have given up on a server. */
function answers(
  { access: { etcd, kube } }: ProbeContext,
  server: MemberFacts | ApiServerFacts,
): Promise<boolean> {
  const url = 'url' in server ? server.url : server.endpoint;
  if (url === null) return Promise.resolve(true);
  const asked: Promise<unknown> | undefined =
    'url' in server ? kube?.get('/version', { server: url }) : etcd.memberList(url);
  return Promise.resolve(asked).then(
    () => true,
    () => false,
  );
}

/** The hosts on which the component does not serve. */
async function troubled(context: ProbeContext, component: Component): Promise<string[]> {
  const { report, config, calm, topology } = context;
  // A standby that is down does no harm yet, so the control plane may well be calm.
  if (report && isController(component)) return withoutController(topology, report.controllers, component);
  if (!report || calm || (component === 'etcd' && config.etcd.log.source === 'off')) return [];
  const servers = (component === 'etcd' ? report.members : report.apiServers).map(async (server) => {
    const { state, problem, address } = server;
    const serves =
      problem === 'it was not asked'
        ? await answers(context, server)
        : state === 'up' || state === 'defragmenting';
    return serves || address === null ? [] : [address];
  });
  const refused = report.notMeasured.some(
    ({ source, reason }) => source === 'etcd-members' && reason === 'refused',
  );
  const guessed = component === 'etcd' && refused ? guessedHosts(context) : [];
  return [...new Set([...(await Promise.all(servers)).flat(), ...guessed])];
}

export const lastLogProbe: Probe = {
  name: 'last-log',
  // In `check`, its second turn comes after a first diagnosis.
  cadence: 'counters',
  explains: true,
  applies: (config) => hasHostAccess(config) || config.kubernetes !== undefined,
  start() {
    const asked = new Map<Component, string[]>();
    return async (context) => {
      const found = components.map(async (peer) => {
        const addresses = await troubled(context, peer);
        // So that neither the reason nor a gap outlasts the fault.
        const recovered = (asked.get(peer) ?? [])
          .filter((address) => !addresses.includes(address))
          .map((subject) => measured('last-log', { subject, peer }, { running: null, fatal: null }));
        asked.set(peer, addresses);
        const read = addresses.flatMap((subject) => observeLog(context, subject, peer) ?? []);
        return [...recovered, ...(await Promise.all(read))];
      });
      return (await Promise.all(found)).flat();
    };
  },
};
