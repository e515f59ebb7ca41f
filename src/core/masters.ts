import { InputError } from './errors.ts';
import type { ApiServerFacts, Facts, MasterFacts, MemberFacts } from './facts.ts';
import { list } from './format.ts';

/** What goes down together. */
export interface Master {
  name: string;
  address: string | null;
  node: string | null;
  host: MasterFacts | undefined;
  members: MemberFacts[];
  apiServers: ApiServerFacts[];
}

export function mastersOf({ masters, members, apiServers }: Facts): Master[] {
  return masters.map((host) => ({
    name: host.name,
    address: host.address,
    node: host.node,
    host,
    members: members.filter(({ address }) => address === host.address),
    apiServers: apiServers.filter(({ address }) => address === host.address),
  }));
}

function namesOf({ name, address, node, members }: Master): string[] {
  const names = [name, address, node, ...members.flatMap((member) => [member.name, member.id])];
  return names.flatMap((it) => it?.toLowerCase() ?? []);
}

/** By its host's name or address, its Node, or its member's name or ID. A host's name may lack its domain. */
export function findMaster(facts: Facts, typed: string): Master | undefined {
  const wanted = typed
    .trim()
    .toLowerCase()
    .replace(/^nodes?\/|\.$/g, '');
  const all = mastersOf(facts);
  const exact = all.filter((master) => namesOf(master).includes(wanted));
  const isShortFor = (short: string, long: string): boolean =>
    /^\D/.test(short) && long.startsWith(`${short}.`);
  const close = all.filter((master) =>
    namesOf(master).some((name) => isShortFor(wanted, name) || isShortFor(name, wanted)),
  );
  const [found, ...others] = exact.length > 0 ? exact : close;
  if (found && others.length > 0) {
    const addresses = [found, ...others].map(({ name, address }) => address ?? name);
    throw new InputError(`"${typed}" fits several masters. Name one by its address: ${list(addresses)}.`);
  }
  return found;
}

export function noSuchMaster(facts: Facts, typed: string): string {
  const names = facts.masters.map(({ name, address }) => (name === address ? name : `${name} (${address})`));
  return `"${typed}" is not a master of this cluster, which has ${list(names)}.`;
}
