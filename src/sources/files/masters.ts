import { isIP } from 'node:net';
import type { Sighting, Subjects } from '../../parse/reader.ts';
import { emptyTopology, standIn, type Topology } from '../../core/topology.ts';
import { hostOf } from '../../core/urls.ts';
import { Groups } from './groups.ts';

type Draft<K extends string> = Partial<Record<K, string | undefined>>;
type HostDraft = Draft<'name' | 'address' | 'unnamed'>;
type MemberDraft = Draft<'id' | 'name' | 'clientUrl' | 'peerUrl'> & {
  host: HostDraft;
  learner: boolean | undefined;
};

/** Every master has these, so they name none. */
const isLocal = (host: string): boolean =>
  /^(?:localhost(?:\.localdomain)?|127\.0\.0\.1|::1?|0\.0\.0\.0)$/.test(host);
const keyOf = (name: string): string => (isIP(name) ? name : name.toLowerCase().replace(/\..*/, ''));
const addressOf = ({ address, name, unnamed }: HostDraft): string => address ?? name ?? unnamed ?? 'unknown';

/** A short name matches its full one, but node1.east is not node1.west. */
function namesDiffer(a: string | undefined, b: string | undefined): boolean {
  if (!a || !b) return false;
  return a.includes('.') && b.includes('.') ? a.toLowerCase() !== b.toLowerCase() : keyOf(a) !== keyOf(b);
}

function urlHost(url: string | undefined): string | undefined {
  const full = url?.includes('://') ? url : `https://${url ?? ''}`;
  return URL.canParse(full) && !isLocal(hostOf(full)) ? hostOf(full) : undefined;
}

/** Members that share a loopback address differ only by this. */
function localPort(url: string | undefined): string | undefined {
  return urlHost(url) ? undefined : /:(?<port>\d+)\/?$/.exec(url ?? '')?.groups?.port;
}

function namesIn({ hostName, address, clientUrl, peerUrl }: Sighting): string[] {
  return [hostName, address, urlHost(clientUrl), urlHost(peerUrl)].flatMap((name) =>
    name && !isLocal(name) ? [name] : [],
  );
}

/** Joins what the files say about masters. It takes a shared ID, URL, address or name: order and likeness never do. */
export class Masters {
  readonly #hosts = new Groups<HostDraft>((a, b) => namesDiffer(a.name, b.name));
  readonly #members = new Groups<MemberDraft>((a, b) => Boolean(a.id && b.id && a.id !== b.id));
  readonly #hostFor = new Map<Sighting, HostDraft>();
  readonly #memberFor = new Map<Sighting, MemberDraft>();

  /** `folder` is what all the files' paths begin with, which need not be part of a stand-in's name. */
  constructor(sightings: readonly Sighting[], folder: string) {
    for (const sighting of sightings) this.#add(sighting, folder);
    // A member's host goes by every name that any sighting of the member gives.
    for (const member of this.#memberFor.values())
      this.#hosts.join(this.#members.root(member).host, member.host);
    for (const { name, host } of this.#members.roots()) {
      // kubeadm names a member after its host; RKE2 and k3s add eight hex digits.
      const namesake =
        name && (this.#hosts.find(keyOf(name)) ?? this.#hosts.find(keyOf(name.replace(/-[\da-f]{8}$/, ''))));
      if (namesake) this.#hosts.join(namesake, host);
    }
    this.#followHints();
    this.#placeNameless();
  }

  readonly subjects: Subjects = {
    member: (sighting) => this.#idOf(this.#members.root(found(this.#memberFor.get(sighting)))),
    host: (sighting) => addressOf(this.#host(sighting)),
    apiServer: (sighting) => addressOf(this.#host(sighting)),
    isOutsider: (sighting) => {
      const host = this.#host(sighting);
      const masters = this.#masters();
      // A name cannot be told from an address, nor can a part of the cluster speak for the whole.
      const comparable = [...masters].filter(
        (master) => (host.address && master.address) ?? (host.name && master.name),
      );
      return !masters.has(host) && comparable.length >= 3;
    },
  };

  /** `isSubject` says which hosts were measured; the rest belong only if they run etcd or an API server. */
  topology(cluster: string, isSubject: (address: string) => boolean): Topology {
    const masters = this.#masters();
    const apiServers = [...this.#hostFor.keys()]
      .filter(({ runs }) => runs === 'apiserver')
      .map(this.subjects.host);
    return {
      ...emptyTopology(cluster, 'files'),
      members: this.#members.roots().map((member, _, all) => {
        const host = this.#hosts.root(member.host);
        const alone = all.every((other) => other === member || this.#hosts.root(other.host) !== host);
        return {
          id: this.#idOf(member),
          name:
            member.name ??
            (alone ? (host.name ?? host.address) : undefined) ??
            member.id ??
            member.clientUrl ??
            addressOf(host),
          endpoint: member.clientUrl ?? null,
          clientUrl: member.clientUrl ?? null,
          peerUrl: member.peerUrl ?? null,
          learner: member.learner ?? false,
          host: (host.name ?? host.address ?? isSubject(addressOf(host))) ? addressOf(host) : null,
        };
      }),
      hosts: this.#hosts
        .roots()
        .filter((host) => (masters.has(host) && (host.name ?? host.address)) || isSubject(addressOf(host)))
        .map((host) => ({ address: addressOf(host), name: host.name ?? null, node: null })),
      apiServers: [...new Set(apiServers)].map((address) => ({ id: address, url: null, host: address })),
    };
  }

  #add(sighting: Sighting, folder: string): void {
    if (this.#hostFor.has(sighting)) return;
    const names = namesIn(sighting);
    const unnamed = names.length === 0 ? sighting.unnamed?.replace(folder, '') : undefined;
    const draft = {
      name: names.find((name) => !isIP(name)),
      address: names.find((name) => isIP(name)),
      unnamed,
    };
    const host = this.#hosts.add(draft, [...names, ...names.map(keyOf), unnamed && `?${unnamed}`]);
    this.#hostFor.set(sighting, host);
    if (sighting.runs !== 'etcd') return;
    const { memberId: id, memberName: name, clientUrl, peerUrl, learner } = sighting;
    const urls = [clientUrl, peerUrl].map((url) => urlHost(url) && url?.replace(/^\w+:\/\//, ''));
    const local = names[0] && localPort(clientUrl) && `local ${names[0]} ${localPort(clientUrl) ?? ''}`;
    const keys = [id && `id ${id}`, name && `name ${name}`, local, ...urls];
    this.#memberFor.set(sighting, this.#members.add({ id, name, clientUrl, peerUrl, learner, host }, keys));
  }

  /** `free-master-02.txt` is about master-02, if the other files know such a host and the path names no other. */
  #followHints(): void {
    const known = new Map<string, HostDraft>();
    for (const { name, host } of this.#members.roots()) if (name) known.set(keyOf(name), host);
    for (const host of this.#hosts.roots())
      for (const name of [host.name, host.address]) if (name) known.set(keyOf(name), host);
    for (const [{ hint }, draft] of this.#hostFor) {
      const host = this.#hosts.root(draft);
      if (!hint || host.name) continue;
      const named = new Set(
        wordsOf(hint)
          .flatMap((word) => known.get(word) ?? [])
          .map((each) => this.#hosts.root(each)),
      );
      const [only, ...others] = named;
      if (only && others.length === 0 && !(host.address && only.address)) this.#hosts.join(only, host);
    }
  }

  /** A member known only by its host is the one member that is known to run there. */
  #placeNameless(): void {
    const byHost = new Map<HostDraft, MemberDraft[]>();
    for (const member of this.#members.roots()) {
      const host = this.#hosts.root(member.host);
      byHost.set(host, [...(byHost.get(host) ?? []), member]);
    }
    for (const [first, ...others] of byHost.values()) {
      if (!first) continue;
      const distinct = (key: 'id' | 'name' | 'clientUrl'): number =>
        [first, ...others].filter((member) => member[key] && (key !== 'clientUrl' || urlHost(member[key])))
          .length;
      const ports = new Set([first, ...others].flatMap(({ clientUrl }) => localPort(clientUrl) ?? []));
      if (ports.size > 1 || distinct('id') > 1 || distinct('name') > 1 || distinct('clientUrl') > 1) continue;
      for (const other of others) this.#members.join(first, other);
    }
  }

  #masters(): Set<HostDraft> {
    return new Set([...this.#hostFor].flatMap(([{ runs }, host]) => (runs ? [this.#hosts.root(host)] : [])));
  }

  #host(sighting: Sighting): HostDraft {
    return this.#hosts.root(found(this.#hostFor.get(sighting)));
  }

  #idOf({ id, name, clientUrl, host }: MemberDraft): string {
    const port = localPort(clientUrl) ?? '2379';
    const place = addressOf(this.#hosts.root(host)) + (port === '2379' ? '' : ` port ${port}`);
    return id ?? standIn(name ?? (urlHost(clientUrl) && clientUrl) ?? place);
  }
}

function found<T>(item: T | undefined): T {
  if (item === undefined) throw new Error('A reader asked for a sighting that it had not reported');
  return item;
}

/** Every run of whole words in the last parts of a path. */
function wordsOf(path: string): string[] {
  const parts = path.toLowerCase().split(/[/\\]/).slice(-3);
  return parts.flatMap((part) => {
    const pieces = part.split(/(?<separator>[-_.])/).slice(0, 41);
    return pieces.flatMap((_, start) =>
      pieces.slice(start).map((_, length) => pieces.slice(start, start + length + 1).join('')),
    );
  });
}
