import type { Value } from '../../../core/observation.ts';

/** `ss -tin state established`, by the remote address. */
export function readSockets(text: string): Map<string, Value<'peer-sockets'>> {
  const byRemote = new Map<string, Value<'peer-sockets'>>();
  const rows = text.matchAll(
    /^\d+ +\d+ +\S+:(?<localPort>\d+) +(?<remote>\S+):(?<remotePort>\d+).*\n[ \t]+(?<info>.*)/gm,
  );
  for (const { groups: { localPort = '', remote = '', remotePort = '', info = '' } = {} } of rows) {
    const field = (pattern: RegExp): number | null => {
      const digits = pattern.exec(info)?.groups?.digits;
      return digits === undefined ? null : Number(digits);
    };
    const address = remote.replace(/^\[(?:::ffff:(?=\d+\.))?|\]$/g, '');
    const sockets = byRemote.get(address) ?? {};
    byRemote.set(address, sockets);
    // ss leaves out a counter that is zero. Pure ACKs are never retransmitted, so only data segments count.
    sockets[`${localPort}-${remotePort}`] = {
      segments: field(/ data_segs_out:(?<digits>\d+)/) ?? 0,
      // What the peer reports as received twice was not lost, only acknowledged late.
      retransmits: Math.max(
        0,
        (field(/ retrans:\d+\/(?<digits>\d+)/) ?? 0) - (field(/ dsack_dups:(?<digits>\d+)/) ?? 0),
      ),
      rttMs: field(/ rtt:(?<digits>[\d.]+)/),
    };
  }
  return byRemote;
}
