import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import type { CapiObject, ProviderRef } from '../observations.ts';
import { isCapiGroup, readCapiObject } from '../readers/capi-object.ts';
import { cached, checked, unlessAbsent } from '../../../access/kube/cached.ts';

const segment = /^[a-z\d][a-z\d.-]*$/;
const groupSchema = z.object({ versions: z.array(z.object({ version: z.string().regex(segment) })) });
const resourcesSchema = z.object({ resources: z.array(z.object({ name: z.string(), kind: z.string() })) });
const listSchema = z.object({ items: z.array(z.record(z.string(), z.unknown())) });

/** A Machine with its managed fields takes about 10 kB. */
const maxListBytes = 32 * 2 ** 20;

/** The versions that a group serves, the preferred one first. None if its CRDs are not installed. */
export async function servedVersions(kube: KubeAccess, group: string): Promise<string[]> {
  const body = await unlessAbsent(kube.json(`/apis/${group}`));
  return body === null ? [] : checked(groupSchema, body).versions.map(({ version }) => version);
}

export async function listObjects(kube: KubeAccess, path: string): Promise<CapiObject[]> {
  const { items } = await cached(kube, path, listSchema, { maxBytes: maxListBytes });
  return items.flatMap((item) => readCapiObject(item, null) ?? []);
}

/** Reads the objects of providers, whose kinds are only known from the references to them. */
export class Providers {
  readonly #kube: KubeAccess;
  readonly #found = new Map<string, Promise<{ base: string; plural: string } | null>>();

  constructor(kube: KubeAccess) {
    this.#kube = kube;
  }

  async get(ref: ProviderRef): Promise<CapiObject[]> {
    const { namespace, name } = ref;
    const resource = await this.#resource(ref);
    if (!resource || namespace === null || !segment.test(namespace) || !segment.test(name)) return [];
    const path = `${resource.base}/namespaces/${namespace}/${resource.plural}/${name}`;
    const object = readCapiObject(await unlessAbsent(cached(this.#kube, path, z.unknown())), null);
    return object ? [object] : [];
  }

  async listAll(ref: ProviderRef): Promise<CapiObject[]> {
    const resource = await this.#resource(ref);
    return resource ? listObjects(this.#kube, `${resource.base}/${resource.plural}`) : [];
  }

  /** A reference can name anything, a Secret included. Only Cluster API's own groups are followed. */
  async #resource({ group, kind }: ProviderRef): Promise<{ base: string; plural: string } | null> {
    if (group === null || !segment.test(group) || !isCapiGroup(group)) return null;
    const found = this.#found.get(`${group}/${kind}`) ?? this.#discover(group, kind);
    this.#found.set(`${group}/${kind}`, found);
    return found;
  }

  /** Providers share a group, each with versions of its own. */
  async #discover(group: string, kind: string): Promise<{ base: string; plural: string } | null> {
    for (const version of (await servedVersions(this.#kube, group)).slice(0, 8)) {
      const base = `/apis/${group}/${version}`;
      const { resources } = checked(resourcesSchema, await this.#kube.json(base));
      const plural = resources.find(
        (resource) => resource.kind === kind && segment.test(resource.name),
      )?.name;
      if (plural) return { base, plural };
    }
    return null;
  }
}
