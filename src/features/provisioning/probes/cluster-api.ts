import type { KubeAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { CapiObjects, isControlPlane, refLabel, wordsOf } from '../rules/capi-objects.ts';
import { layers, type Stop } from '../rules/capi-machine-stop.ts';
import { providerOf, stopOf } from '../rules/capi-stops.ts';
import { isRefusal } from '../rules/capi-template.ts';
import type { Observation } from '../../../core/observation.ts';
import type { CapiError, CapiObject } from '../observations.ts';
import { countMachines } from '../readers/cluster-api.ts';
import { measured, observe, unmeasured } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { controllerErrors, controllerNamespaces, warningEvents } from './capi-errors.ts';
import { listObjects, Providers, servedVersions } from './provider-objects.ts';

const group = 'cluster.x-k8s.io';
const understood = ['v1beta2', 'v1beta1'];
const resources = ['clusters', 'machinedeployments', 'machinesets', 'machines'];
const limits = { stops: 200, providerObjects: 20, controlPlaneKinds: 4 };
/** Nothing more is asked about an object that reached its layer less than this ago. */
const settleMs = 60_000;

const about = { subject: 'Cluster API' };

/** What is not done, what matters most first. */
function stopsOf(objects: CapiObjects): Stop[] {
  const rank = ({ waiting, layer }: Stop): number => (waiting ? layers.length : layers.indexOf(layer));
  return objects.all
    .flatMap((object) => stopOf(object, objects) ?? [])
    .toSorted((a, b) => rank(a) - rank(b) || (a.since ?? Infinity) - (b.since ?? Infinity));
}

/** The stopped objects, and the others that are needed to judge them. */
function around(stops: Stop[], objects: CapiObjects): CapiObject[] {
  const kept = stops.flatMap(({ object }) => {
    const owners = objects.path(object).map((ref) => objects.get(ref));
    const above = [objects.clusterOf(object), objects.controlPlaneOf(object), ...owners];
    return above.filter((found) => found !== undefined);
  });
  const below = (owner: CapiObject): CapiObject[] => {
    const machines = objects
      .children(owner, 'Machine')
      .toSorted((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0));
    return [
      ...objects.children(owner, 'MachineSet').slice(0, 12),
      ...machines.slice(0, isControlPlane(owner) ? 9 : 1),
    ];
  };
  const owners = [...new Set(kept)];
  return [...new Set([...owners, ...owners.flatMap(below)])];
}

/** What events and the controllers' logs say about these. Each source may fail without the others. */
function reasons(kube: KubeAccess, stops: Stop[], slow: boolean): Promise<Observation[]> {
  const named = stops.flatMap((stop) => [stop.object, providerOf(stop) ?? stop.object]);
  const wanted = new Set(named.map(refLabel));
  const ask = (subject: string, needed: boolean, read: () => Promise<CapiError[]>): Promise<Observation> =>
    observe('capi-errors', { subject }, async () => ({
      errors: (needed ? await read() : []).filter(({ object }) => object && wanted.has(refLabel(object))),
    }));
  const unexplained = stops.filter(
    ({ layer, conditions }) => layer === 'creation' && !isRefusal(wordsOf(conditions)),
  );
  const logs = [...new Set(Object.values(controllerNamespaces))].map((namespace) =>
    ask(
      `the log in ${namespace}`,
      unexplained.some(({ object }) => controllerNamespaces[object.kind] === namespace),
      () => controllerErrors(kube, namespace),
    ),
  );
  return Promise.all([ask('Cluster API events', !slow, () => warningEvents(kube, named)), ...logs]);
}

async function survey(kube: KubeAccess, version: string, { report }: ProbeContext): Promise<Observation[]> {
  const from = Date.now();
  const core = (
    await Promise.all(resources.map((name) => listObjects(kube, `/apis/${group}/${version}/${name}`)))
  ).flat();
  const providers = new Providers(kube);
  // A provider that may not be read leaves a gap, and the rest stands: Machines mirror their providers' conditions.
  let failure: unknown;
  const gather = async (requests: Promise<CapiObject[]>[]): Promise<CapiObject[]> => {
    const settled = await Promise.allSettled(requests);
    failure ??= settled.find((result) => result.status === 'rejected')?.reason;
    return settled.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  };

  const kinds = new Map(
    core.flatMap(({ controlPlane }) => (controlPlane ? [[controlPlane.kind, controlPlane] as const] : [])),
  );
  const controlPlanes = await gather(
    [...kinds.values()].slice(0, limits.controlPlaneKinds).map((ref) => providers.listAll(ref)),
  );
  const objects = new CapiObjects([...core, ...controlPlanes]);
  const stops = stopsOf(objects);
  const kept = stops.slice(0, limits.stops);
  // An owner whose newest Machine is under way has had no trouble creating it.
  const busy = new Set(stops.map(({ object }) => objects.get(object.owner)));
  const lingering = kept.filter(
    ({ object, layer, since, waiting }) =>
      !waiting &&
      from - (since ?? 0) >= settleMs &&
      !(layer === 'creation' && isControlPlane(object) && busy.has(object)),
  );
  const refs = lingering.flatMap((stop) => providerOf(stop) ?? []).slice(0, limits.providerObjects);

  const [behind, errors] = await Promise.all([
    gather(refs.map((ref) => providers.get(ref))),
    reasons(kube, lingering, report?.slow === true),
  ]);
  const value = {
    version,
    takenBy: Date.now(),
    machines: countMachines(core),
    objects: [...around(kept, objects), ...behind],
    omitted: stops.length - kept.length,
  };
  const providerGap = { subject: 'Cluster API providers' };
  return [
    measured('capi-objects', about, value, from),
    failure
      ? unmeasured('capi-errors', providerGap, failure)
      : measured('capi-errors', providerGap, { errors: [] }),
    ...errors,
  ];
}

export const clusterApiProbe: Probe = {
  name: 'cluster-api',
  cadence: { everyMs: 60_000 },
  applies: (config) => config.kubernetes !== undefined,
  start: () => {
    let installed = false;
    return async (context) => {
      const { kube } = context.access;
      if (!kube) return [];
      try {
        const served = await servedVersions(kube, group);
        installed = served.length > 0;
        if (!installed) return [];
        // The preferred version is the stored one, which needs no conversion webhook.
        const version = served.find((candidate) => understood.includes(candidate));
        if (!version)
          throw new AccessError(
            'invalid',
            `Cluster API serves ${served.join(', ')}; planeprobe reads v1beta1 and v1beta2`,
          );
        return await survey(kube, version, context);
      } catch (error) {
        // Most clusters have no Cluster API, and other probes report an API server that does not answer.
        return installed ? [unmeasured('capi-objects', about, error)] : [];
      }
    };
  },
};
