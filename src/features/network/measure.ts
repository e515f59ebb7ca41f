import { isIP } from 'node:net';
import { iso } from '../../core/format.ts';
import { hostAt, hostLabel, membersOn } from '../../core/topology.ts';
import type { LinkFacts } from '../../core/facts.ts';
import { increase, steps } from '../../core/counters.ts';
import { highest, lossBound, lowest, median, rounded, sum } from '../../core/numbers.ts';
import type { Scope } from '../../core/scope.ts';

/** A ping and its reply cross the path both ways. If all are lost from one end and none from the other, a firewall drops them. */
function isFiltered({ evidence }: Scope, from: string, to: string): boolean {
  const [there, back] = [evidence.latest('ping', from, to), evidence.latest('ping', to, from)];
  if (!there?.value || !back?.value || back.to < there.from) return false;
  return there.value.received === 0 && back.value.sent > 0 && back.value.received >= back.value.sent;
}

function openDirections(scope: Scope, a: string, b: string): (readonly [from: string, to: string])[] {
  return [[a, b] as const, [b, a] as const].filter(([from, to]) => !isFiltered(scope, from, to));
}

function pingOf(scope: Scope, a: string, b: string): LinkFacts['ping'] {
  const { evidence, spanMs } = scope;
  const directions = openDirections(scope, a, b).filter(([from, to]) => evidence.value('ping', from, to));
  const runs = directions
    .flatMap(([from, to]) => evidence.recent('ping', from, spanMs, to))
    .map(({ value }) => value);
  const sent = sum(runs.map((run) => run.sent));
  if (sent === 0) return null;
  // Duplicates can make more replies than requests.
  const lost = sum(runs.map((run) => Math.max(0, run.sent - run.received)));
  const timed = runs.filter(({ rttMs }) => rttMs !== null);
  const replies = sum(timed.map((run) => run.received));
  return {
    sent,
    lost,
    lossPercent: rounded((lost / sent) * 100),
    lossBoundPercent: lossBound(lost, sent),
    rttMs: replies > 0 ? rounded(sum(timed.map((run) => (run.rttMs ?? 0) * run.received)) / replies) : null,
    maxMs: highest(runs.map((run) => run.maxMs)),
    jitterMs: highest(runs.map((run) => run.jitterMs)),
  };
}

function largePingOf(scope: Scope, a: string, b: string): LinkFacts['largePing'] {
  const [run] = openDirections(scope, a, b).flatMap(
    ([from, to]) => scope.evidence.value('large-ping', from, to) ?? [],
  );
  return run?.sent
    ? { segmentBytes: run.bytes, sent: run.sent, lost: Math.max(0, run.sent - run.received) }
    : null;
}

function sentOn(
  { evidence, spanMs }: Scope,
  from: string,
  to: string,
): { segments: number; retransmits: number } {
  const total = { segments: 0, retransmits: 0 };
  for (const [before, after] of steps(evidence.samples('peer-sockets', from, spanMs, to))) {
    for (const [ports, socket] of Object.entries(after.value)) {
      // A connection that opened since the last sample counts from zero.
      const earlier = before.value[ports];
      const base = earlier && earlier.segments <= socket.segments ? earlier : undefined;
      total.segments += socket.segments - (base?.segments ?? 0);
      total.retransmits += Math.max(0, socket.retransmits - (base?.retransmits ?? 0));
    }
  }
  return total;
}

function socketsOf(scope: Scope, a: string, b: string): LinkFacts['sockets'] {
  const [there, back] = [sentOn(scope, a, b), sentOn(scope, b, a)];
  if (there.segments + back.segments === 0) return null;
  const open = [scope.evidence.value('peer-sockets', a, b), scope.evidence.value('peer-sockets', b, a)];
  return {
    segments: there.segments + back.segments,
    retransmits: there.retransmits + back.retransmits,
    retransmitsToB: there.retransmits,
    rttMs: median(open.flatMap((sockets) => Object.values(sockets ?? {}).map(({ rttMs }) => rttMs))),
  };
}

function unansweredOf({ evidence }: Scope, a: string, b: string): number {
  const looks = [evidence.value('peer-sockets', a, b), evidence.value('peer-sockets', b, a)];
  return looks.flatMap((sockets) => Object.values(sockets ?? {})).filter(({ unanswered }) => unanswered)
    .length;
}

/** The quicker direction, since a slow network slows both and a busy member only one. */
function etcdRttOf({ evidence, topology, spanMs }: Scope, a: string, b: string): number | null {
  const toward = (from: string, to: string): number[] =>
    membersOn(topology, from).flatMap(({ id }) =>
      membersOn(topology, to).flatMap((peer) => {
        // etcd adds a sample only every 30 s.
        const samples = evidence.samples('etcd-metrics', id, Math.max(spanMs, 45_000));
        const count = increase(samples, (value) => value.peerRtt[peer.id]?.count)?.amount;
        const seconds = increase(samples, (value) => value.peerRtt[peer.id]?.seconds)?.amount;
        return count && seconds ? [rounded((seconds / count) * 1000)] : [];
      }),
    );
  return median([...toward(a, b), ...toward(b, a)]);
}

function throughputOf({ evidence, past }: Scope, a: string, b: string): LinkFacts['throughput'] {
  const [there, back] = [evidence.latest('throughput', a, b), evidence.latest('throughput', b, a)];
  const at = lowest([there?.value && there.to, back?.value && back.to]);
  if (at === null) return null;
  return {
    aToBBitsPerSecond: there?.value?.bitsPerSecond ?? null,
    bToABitsPerSecond: back?.value?.bitsPerSecond ?? null,
    measuredAt: past ? null : iso(at),
  };
}

export function measureLinks(scope: Scope): LinkFacts[] {
  const { evidence, topology, partial } = scope;
  // Pasted pings may concern hosts of which no member is known.
  const ends = topology.hosts.filter(({ address }) => partial || membersOn(topology, address)[0]);
  // Files may know one master by its name and by its address, with nothing to join them: that is no pair.
  const isPair = (a: string, b: string): boolean =>
    !partial ||
    Boolean(isIP(a) && isIP(b)) ||
    [a, b].every(
      (end) => hostAt(topology, end)?.name && !ends.some(({ name, address }) => !name && isIP(address)),
    ) ||
    (['ping', 'throughput'] as const).some(
      (kind) => evidence.latest(kind, a, b) ?? evidence.latest(kind, b, a),
    );
  return ends.flatMap(({ address: a }, index) =>
    ends
      .slice(index + 1)
      .filter(({ address }) => isPair(a, address))
      .map(({ address: b }) => ({
        a: hostLabel(topology, a),
        b: hostLabel(topology, b),
        ping: pingOf(scope, a, b),
        largePing: largePingOf(scope, a, b),
        sockets: socketsOf(scope, a, b),
        unanswered: unansweredOf(scope, a, b),
        etcdRttMs: etcdRttOf(scope, a, b),
        throughput: throughputOf(scope, a, b),
      })),
  );
}
