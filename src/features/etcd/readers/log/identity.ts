import { cite, type Line, type Sighting } from '../../../../parse/reader.ts';

const ownId =
  /(?:"local-member-id":"|starting member |raft\.node: |INFO: |"msg":")(?<id>[\da-f]{12,16})(?:"| (?:in cluster|became|elected|changed|lost|is starting))/;
const published = /\{Name:(?<name>\S+) ClientURLs:\[(?<clientUrl>[^\s\]]+)[\s\]]/;
const configured = /starting an etcd server".*"name":"(?<json>[^"]+)"|embed: name = (?<plain>\S+)$/;
const jsonPeer = /"(?:added-peer|recovered-remote-peer)-id":"(?<id>[\da-f]+)","[\w-]+urls":\["(?<url>[^"]+)"/;
const textPeer = /added member (?<id>[\da-f]+) \[(?<url>[^\s\]]+)[\s\]]/;
const removed = /"removed-remote-peer-id":"(?<json>[\da-f]+)"|removed member (?<plain>[\da-f]+) from/;
// At the end of a line, only sixteen digits show that an ID is whole.
const cluster = /(?:"cluster-id":"| to cluster )(?<id>[\da-f]{16}|[\da-f]{12,15}(?=[" ]))/;
const naming = [published, configured, jsonPeer, textPeer, removed, cluster];
const maxMembers = 20;

/** The groups of whichever log format matched. */
const matched = (pattern: RegExp, text: string): string[] =>
  pattern.exec(text)?.slice(1).filter(Boolean) ?? [];

/** Whose log it is, and the other members that it lists. */
export class Identity {
  readonly #ids = new Set<string>();
  readonly #peerUrls = new Map<string, string>();
  #name: string | undefined;
  #clientUrl: string | undefined;
  /** The last that it names, since a restore changes the ID in mid-log. */
  #cluster: Sighting['cluster'];

  /** True if the line names members or a cluster, so that it counts again each time that it comes. */
  read(line: Line): boolean {
    const { text, cut } = line;
    const id = ownId.exec(text)?.groups?.id;
    if (id && this.#ids.size < maxMembers) this.#ids.add(id);
    const hasNames =
      /added member|removed member|published|name/.test(text) && naming.some((pattern) => pattern.test(text));
    if (hasNames && !cut) this.#readNames(line);
    return hasNames;
  }

  #readNames(line: Line): void {
    const { text } = line;
    this.#readPeers(text);
    const clusterId = cluster.exec(text)?.groups?.id;
    if (clusterId) this.#cluster = { id: clusterId, source: cite(line) };
    const { name, clientUrl } = published.exec(text)?.groups ?? {};
    this.#name = name ?? matched(configured, text)[0] ?? this.#name;
    this.#clientUrl = clientUrl ?? this.#clientUrl;
  }

  #readPeers(text: string): void {
    const { id, url } = (jsonPeer.exec(text) ?? textPeer.exec(text))?.groups ?? {};
    if (id && url && this.#peerUrls.size < maxMembers) this.#peerUrls.set(id, url);
    this.#peerUrls.delete(matched(removed, text)[0] ?? '');
  }

  /** No member if several wrote it, since most lines do not say who did. */
  self(): Sighting {
    const [memberId, ...others] = this.#ids;
    const member = others.length > 0 ? {} : { memberId, memberName: this.#name, clientUrl: this.#clientUrl };
    return { ...member, cluster: this.#cluster };
  }

  get isMixed(): boolean {
    return this.#ids.size > 1;
  }

  members(): Sighting[] {
    return [...this.#peerUrls].map(([memberId, peerUrl]) => ({
      runs: 'etcd',
      memberId,
      peerUrl,
      unnamed: memberId,
    }));
  }
}
