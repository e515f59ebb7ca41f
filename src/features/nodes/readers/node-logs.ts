import { dirname } from 'node:path';
import type { Observation } from '../../../core/observation.ts';
import { unquoted } from '../../../parse/log/match.ts';
import type { LogStream } from '../../../parse/log/stream.ts';
import { Timeline } from '../../../parse/log/timeline.ts';
import type { Reader } from '../../../parse/reader.ts';
import { identitiesIn, nodePatterns, type LogName } from '../patterns.ts';

const patterns = new Set(nodePatterns);
const signNames = new Set(nodePatterns.map(({ name }) => name));

interface NodeStream {
  stream: LogStream;
  logs: LogName[];
  /** What the kubelet calls its node, or else its host. */
  node: string | null;
  folder: string;
}

function nodeStreamOf(stream: LogStream): NodeStream[] {
  const hits = [...stream.tallies.values()]
    .map(({ last }) => last)
    .filter(({ pattern }) => patterns.has(pattern));
  const programs = new Set([...stream.programs, ...hits.map(({ program }) => program)]);
  const logs = (['kubelet', 'runtime'] as const).filter((log) => programs.has(log));
  const refusal = hits.find(({ pattern }) => pattern.name === 'identity');
  const named =
    identitiesIn(unquoted(refusal?.text ?? ''))?.node ??
    hits.findLast((it) => it.captures.node)?.captures.node;
  const node = named ?? stream.node ?? stream.host;
  return logs.length > 0 ? [{ stream, logs, node, folder: dirname(stream.first.block.file) }] : [];
}

/** A log that names no node belongs to another if only that one can be meant: a runtime's never names its node. */
function partnerOf(own: NodeStream, all: NodeStream[]): NodeStream | undefined {
  if (own.stream.host !== null) {
    const renamed = all.find((it) => it.stream.host === own.stream.host && it.node !== it.stream.host);
    return own.node === own.stream.host ? renamed : undefined;
  }
  if (own.node !== null) return undefined;
  const isKubelet = own.logs.includes('kubelet');
  for (const near of [all.filter(({ folder }) => folder === own.folder), all]) {
    const [other, ...more] = near.filter((it) => it.logs.includes('kubelet') !== isKubelet);
    const isPair = other && more.length === 0 && near.length === 2;
    if (isPair) return isKubelet && other.node === null ? undefined : other;
  }
  return undefined;
}

/** Gathers what the log pipeline has read of each node, for the rules that weigh it with the node's status. */
export const nodeLogReader: Reader = {
  start: (_, logs) => ({
    finish: ({ now }) => {
      const timeline = new Timeline(logs.streams);
      const all = logs.streams.flatMap(nodeStreamOf);
      const byNode = new Map<string, NodeStream[]>();
      for (const own of all) {
        const { node, stream } = partnerOf(own, all) ?? own;
        const subject = node ?? stream.first.block.file;
        byNode.set(subject, [...(byNode.get(subject) ?? []), own]);
      }
      return [...byNode].map(([subject, members]): Observation => {
        const signs = members
          .flatMap(({ stream }) => timeline.summaryOf(stream).signs)
          .filter(({ name, log }) => signNames.has(name) && log !== 'bystander');
        return {
          kind: 'node-log',
          subject,
          from: Math.min(now, ...signs.map((sign) => sign.firstAt ?? now)),
          to: now,
          source: signs[0]?.cite ?? members[0]?.stream.first.block.file ?? subject,
          value: {
            named: members.some(({ node }) => node !== null),
            logs: [...new Set(members.flatMap((it) => it.logs))].sort(),
            signs,
          },
        };
      });
    },
  }),
};
