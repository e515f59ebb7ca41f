import type { Sighting } from '../reader.ts';

const ownId =
  /(?:"local-member-id":"|starting member |raft\.node: |INFO: |"msg":")([\da-f]{12,16})(?:"| (?:in cluster|became|elected|changed|lost|is starting))/;
const published = /\{Name:(\S+) ClientURLs:\[([^\s\]]+)[\s\]]/;
const configured = /starting an etcd server".*"name":"([^"]+)"|embed: name = (\S+)$/;
const peer =
  /"(?:added-peer|recovered-remote-peer)-id":"([\da-f]+)","[\w-]+urls":\["([^"]+)"|added member ([\da-f]+) \[([^\s\]]+)[\s\]]/;
const removed = /"removed-remote-peer-id":"([\da-f]+)"|removed member ([\da-f]+) from/;
const maxMembers = 20;

/** Whose log it is, and the other members that it lists. */
export class Identity {
  readonly #ids = new Set<string>();
  readonly #peerUrls = new Map<string, string>();
  #name: string | undefined;
  #clientUrl: string | undefined;

  read(text: string, cut: boolean): void {
    const id = ownId.exec(text)?.[1];
    if (id && this.#ids.size < maxMembers) this.#ids.add(id);
    if (cut || !/added member|removed member|published|name/.test(text)) return;
    const [, name, clientUrl] = published.exec(text) ?? [];
    this.#name = name ?? configured.exec(text)?.slice(1).find(Boolean) ?? this.#name;
    this.#clientUrl = clientUrl ?? this.#clientUrl;
    const [peerId, peerUrl] = peer.exec(text)?.slice(1).filter(Boolean) ?? [];
    if (peerId && peerUrl && this.#peerUrls.size < maxMembers) this.#peerUrls.set(peerId, peerUrl);
    this.#peerUrls.delete(removed.exec(text)?.slice(1).find(Boolean) ?? '');
  }

  /** Nothing if several members wrote it, since most lines do not say who did. */
  self(): Sighting {
    const [memberId, ...others] = this.#ids;
    return others.length > 0 ? {} : { memberId, memberName: this.#name, clientUrl: this.#clientUrl };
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
