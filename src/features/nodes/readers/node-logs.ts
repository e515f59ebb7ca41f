import { dirname } from 'node:path';
import { identitiesIn, nodePatterns, type LogName } from '../patterns.ts';
import { matcherOf, unquoted } from '../../../parse/log/match.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { parseEventRow } from '../../../parse/event-row.ts';
import { parseLogEntry } from '../../../parse/log-entry.ts';
import type { LogEntry } from '../../../parse/log-entry.ts';
import { writerOf } from '../../../parse/log-program.ts';
import { LogTally } from '../../../parse/log-tally.ts';
import { cite } from '../../../parse/reader.ts';
import type { Block, Line, Reader } from '../../../parse/reader.ts';

const maxNodes = 5000;
export const matchNodeLine = matcherOf(nodePatterns);

const kubeletCaller =
  /(?:^|\/)(?:kubelet\w*|kuberuntime_\w+|pod_workers|eviction_manager|remote_runtime|container_manager_linux|reconciler_common|(?:cpu|memory|topology|volume|status|plugin)_manager|pod_startup_latency_tracker)\.go:/;
const runtimeWords =
  /io\.containerd\.|starting containerd|containerd successfully|CRI-O|\/runtime\.v1|(?:Run|Stop)PodSandbox|(?:Start|Create)Container|PullImage|shim disconnected/;

/** Rows of `kubectl describe` and trees repeat the kubelet's words, but are not its log. */
const tableRow = /^\s*(?:Ready|DiskPressure|Normal|Warning|message:|[*│├└|])|\S {3,}\S|^ {2}/;

function programOf({ format, caller, message }: LogEntry, { text, unit }: Line): LogName | undefined {
  if (format === 'logfmt') {
    return runtimeWords.test(text) || /^(?:containerd|crio)\b/.test(unit ?? '') ? 'runtime' : undefined;
  }
  const own = kubeletCaller.test(caller ?? '') || /^(?:Started kubelet|Kubelet version)/.test(message);
  return own || /^kube(?:let|nswrapper)\b/.test(unit ?? '') ? 'kubelet' : undefined;
}

/** The lines of one host, or of one file that names no host. */
interface Stream {
  signs: LogTally;
  file: string;
  host: string | null;
  /** What the kubelet calls its node. */
  node: string | null;
  /** File and unit of each program recognised, whose further lines in the same format are its own too. */
  known: Set<string>;
}

export const nodeLogReader: Reader = {
  understands: "kubelet, containerd and CRI-O logs; a node's events",
  start: (clock) => {
    const streams = new Map<string, Stream>();
    let lastAt: number | null = null;
    /** Conditions say how it is now, which the events below them do not. */
    let withConditions: Block | undefined;

    function line(input: Line): string | undefined {
      const { text, host, unit, block } = input;
      const entry = parseLogEntry(input, clock);
      if (!entry && /^\s*Ready\s+(?:True|False|Unknown)\b/.test(text)) withConditions = block;
      const event = entry || withConditions === block ? null : parseEventRow(text);
      // An operator's log can quote a node's condition.
      if (entry ? entry.fields.has('controller') : !event && tableRow.test(text)) return undefined;
      // The control plane renews leases and fails to connect in the kubelet's words.
      if (writerOf(input, entry).program?.startsWith('kube-') && !unit?.startsWith('kubelet'))
        return undefined;
      // A listing of events names the node in each row, and a description in only some.
      const key = (event && text.includes(' node/') ? event.node : host) ?? block.file;
      const stream = streams.get(key) ?? {
        signs: new LogTally(),
        file: block.file,
        host,
        node: null,
        known: new Set<string>(),
      };
      const at = entry?.at ?? input.at;
      const log = entry ? (entry.format === 'logfmt' ? 'runtime' : 'kubelet') : undefined;
      const program = `${block.file} ${unit ?? ''} ${log ?? ''}`;
      const recognised =
        entry !== null && (stream.known.has(program) || programOf(entry, input) !== undefined);
      const match = matchNodeLine(text);
      if (!recognised && !(event ? match : match?.pattern.finding)) return undefined;
      if (!streams.has(key) && streams.size >= maxNodes) return undefined;

      const writer =
        log ?? (/^(?:config-invalid|cri-failed)$/.test(match?.pattern.name ?? '') ? 'runtime' : 'kubelet');
      stream.signs.add({ text, at, log: writer, cite: cite(input), times: event?.times }, match);
      stream.node = event?.node ?? stream.node;
      streams.set(key, stream);
      if (entry && stream.known.size < 100) stream.known.add(program);
      if (match?.pattern.name === 'identity') stream.node = identitiesIn(unquoted(text))?.node ?? stream.node;
      else if (/register(?:ed)? node/.test(text)) stream.node = entry?.fields.get('node') ?? stream.node;
      if (at !== null) lastAt = Math.max(at, lastAt ?? at);
      if (event) return 'events';
      return writer === 'runtime' ? 'container runtime log' : 'kubelet log';
    }

    return {
      line,
      lastAt: () => lastAt,
      finish: ({ now }) =>
        joined([...streams.values()]).map(({ subject, source, value }): Observation => ({
          kind: 'node-log',
          subject,
          from: Math.min(now, ...value.signs.map((sign) => sign.firstAt ?? now)),
          to: now,
          source,
          value,
        })),
    };
  },
};

/** A runtime's log never names its node, so it is joined to the kubelet's where only one can be meant. */
function joined(streams: Stream[]): { subject: string; source: string; value: Value<'node-log'> }[] {
  const nameOf = (stream: Stream): string | null => stream.node ?? stream.host;
  const kubelets = streams.filter(({ signs }) => signs.logs.includes('kubelet'));
  const runtimes = streams.filter(({ signs }) => signs.logs.includes('runtime'));
  const partnerOf = (stream: Stream): Stream | undefined => {
    if (kubelets.includes(stream)) return undefined;
    for (const near of [(other: Stream) => dirname(other.file) === dirname(stream.file), () => true]) {
      const [kubelet, ...others] = kubelets.filter(near);
      const alone = others.length === 0 && runtimes.filter(near).length === 1;
      if (kubelet && alone && (stream.host === null || kubelet.host === null)) return kubelet;
    }
    return undefined;
  };

  const groups = new Map<string, Stream[]>();
  const partners = new Map(streams.map((stream) => [stream, partnerOf(stream)]));
  const runtimeHosts = new Map([...partners].map(([runtime, kubelet]) => [kubelet, runtime.host]));
  for (const stream of streams) {
    const leader = partners.get(stream) ?? stream;
    const subject = nameOf(leader) ?? runtimeHosts.get(leader) ?? leader.file;
    groups.set(subject, [...(groups.get(subject) ?? []), stream]);
  }
  return [...groups].map(([subject, members]) => {
    const signs = members.flatMap((member) => member.signs.signs());
    const logs = [...new Set(members.flatMap((member) => member.signs.logs))].sort();
    const named = members.some((member) => nameOf(member) !== null);
    return { subject, source: signs[0]?.cite ?? members[0]?.file ?? subject, value: { named, logs, signs } };
  });
}
