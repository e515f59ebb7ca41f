import type { Value } from '../../../core/observation.ts';

type Socket = Value<'peer-sockets'>[string];

const row =
  /^(?<state>[A-Z-]+ +)?\d+ +\d+ +\S+:(?<localPort>\d+) +(?<remote>\S+):(?<remotePort>\d+).*\n[ \t]+(?<info>.*)/gm;

/** Null while it may still be answered. */
function dialling(info: string): Socket | null {
  return info.includes(' retrans:') ? { segments: 0, retransmits: 0, rttMs: null, unanswered: true } : null;
}

function established(info: string): Socket {
  const field = (pattern: RegExp): number | null => {
    const digits = pattern.exec(info)?.groups?.digits;
    return digits === undefined ? null : Number(digits);
  };
  // A peer that only stops reading still acknowledges.
  const isStuck = info.includes(' unacked:') && (field(/ backoff:(?<digits>\d+)/) ?? 0) >= 2;
  // ss leaves out a counter that is zero. Pure ACKs are never retransmitted, so only data segments count.
  return {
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

/** `ss -tin`, by the remote address. It prints a socket's state only if it was asked for several. */
export function readSockets(text: string): Map<string, Value<'peer-sockets'>> {
  const byRemote = new Map<string, Value<'peer-sockets'>>();
  for (const { groups = {} } of text.matchAll(row)) {
    const { state = '', localPort = '', remote = '', remotePort = '', info = '' } = groups;
    const address = remote.replace(/^\[(?:::ffff:(?=\d+\.))?|\]$/g, '');
    const sockets = byRemote.get(address) ?? {};
    byRemote.set(address, sockets);
    const socket = state.startsWith('SYN-SENT') ? dialling(info) : established(info);
    if (socket) sockets[`${localPort}-${remotePort}`] = socket;
  }
  return byRemote;
}
