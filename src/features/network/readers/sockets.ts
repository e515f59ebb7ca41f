import type { Value } from '../../../core/observation.ts';

/** `ss -tin state established`, by the remote address. */
export function readSockets(text: string): Map<string, Value<'peer-sockets'>> {
  const byRemote = new Map<string, Value<'peer-sockets'>>();
  const rows = text.matchAll(/^\d+ +\d+ +\S+:(\d+) +(\S+):(\d+).*\n[ \t]+(.*)/gm);
  for (const [, localPort = '', remote = '', remotePort = '', info = ''] of rows) {
    const field = (pattern: RegExp): number | null => {
      const digits = pattern.exec(info)?.[1];
      return digits === undefined ? null : Number(digits);
    };
    const address = remote.replace(/^\[(?:::ffff:(?=\d+\.))?|\]$/g, '');
    const sockets = byRemote.get(address) ?? {};
    byRemote.set(address, sockets);
    // ss leaves out a counter that is zero. Pure ACKs are never retransmitted, so only data segments count.
    sockets[`${localPort}-${remotePort}`] = {
      segments: field(/ data_segs_out:(\d+)/) ?? 0,
      // What the peer reports as received twice was not lost, only acknowledged late.
      retransmits: Math.max(0, (field(/ retrans:\d+\/(\d+)/) ?? 0) - (field(/ dsack_dups:(\d+)/) ?? 0)),
      rttMs: field(/ rtt:([\d.]+)/),
    };
  }
  return byRemote;
}
