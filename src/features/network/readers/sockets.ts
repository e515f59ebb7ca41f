import type { Value } from '../../../core/observation.ts';

const unanswered = { segments: 0, retransmits: 0, rttMs: null, unanswered: true };

/** `ss -tin`, by the remote address. It prints a socket's state only if it was asked for several. */
export function readSockets(text: string): Map<string, Value<'peer-sockets'>> {
  const byRemote = new Map<string, Value<'peer-sockets'>>();
  const rows = text.matchAll(
    /^(?<state>[A-Z-]+ +)?\d+ +\d+ +\S+:(?<localPort>\d+) +(?<remote>\S+):(?<remotePort>\d+).*\n[ \t]+(?<info>.*)/gm,
  );
  for (const {
    groups: { state = '', localPort = '', remote = '', remotePort = '', info = '' } = {},
  } of rows) {
    const field = (pattern: RegExp): number | null => {
      const digits = pattern.exec(info)?.groups?.digits;
      return digits === undefined ? null : Number(digits);
    };
    const address = remote.replace(/^\[(?:::ffff:(?=\d+\.))?|\]$/g, '');
    const sockets = byRemote.get(address) ?? {};
    byRemote.set(address, sockets);
    if (state.startsWith('SYN-SENT')) {
      if (info.includes(' retrans:')) sockets[`${localPort}-${remotePort}`] = unanswered;
      continue;
    }
    // A peer that only stops reading still acknowledges.
    const isStuck = info.includes(' unacked:') && (field(/ backoff:(?<digits>\d+)/) ?? 0) >= 2;
    // ss leaves out a counter that is zero. Pure ACKs are never retransmitted, so only data segments count.
    sockets[`${localPort}-${remotePort}`] = {
      segments: field(/ data_segs_out:(?<digits>\d+)/) ?? 0,
      // What the peer reports as received twice was not lost, only acknowledged late.
      retransmits: Math.max(
        0,
        (field(/ retrans:\d+\/(?<digits>\d+)/) ?? 0) - (field(/ dsack_dups:(?<digits>\d+)/) ?? 0),
      ),
      rttMs: field(/ rtt:(?<digits>[\d.]+)/),
      ...(isStuck && { unanswered: true }),
    };
  }
  return byRemote;
}
