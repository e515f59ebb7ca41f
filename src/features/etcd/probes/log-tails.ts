import type { V1Pod } from '@kubernetes/client-node';
import type { HostAccess, KubeAccess } from '../../../access/access.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { pageOf } from '../../../access/reply.ts';
import { parseTime } from '../../../parse/times.ts';

/** Each call gives the lines written since the call before. The first only finds its place. */
export type Tail = () => Promise<string[]>;

/** Both verbs print where the next read begins, and then the lines. */
export function hostTail(hosts: HostAccess, host: string, source: 'file' | 'journal', name: string): Tail {
  let cursor = source === 'file' ? '0 0' : '0';
  return async () => {
    const output = outputOf(await hosts.run(host, `etcd-log-${source}`, [name, ...cursor.split(' ')]));
    const [next = '', ...lines] = output.split('\n');
    cursor = next;
    return lines;
  };
}

/** In nanoseconds. The kubelet writes its own time zone, so the text alone does not sort. */
function instantOf(stamp: string): bigint {
  const belowMs = /(?<=\.\d{3})\d*/.exec(stamp)?.[0] ?? '';
  return BigInt(parseTime(stamp) ?? 0) * 1_000_000n + BigInt(belowMs.padEnd(6, '0'));
}

function restartsOf({ status }: V1Pod): number {
  return status?.containerStatuses?.[0]?.restartCount ?? 0;
}

export function podTail(kube: KubeAccess, node: string): Tail {
  const pod = `/api/v1/namespaces/kube-system/pods/${encodeURIComponent(`etcd-${node}`)}`;
  const stampOf = (line: string): string => line.slice(0, line.indexOf(' '));
  let cursor: { stamp: string; restarts: number } | undefined;
  const read = async (query: string): Promise<string[]> => {
    const page = pageOf(
      await kube.get(`${pod}/log?timestamps=true&limitBytes=2000000&${query}`, { accept: '*/*' }),
    );
    // The byte limit may cut the last line, which the next read then gets whole.
    return page
      .split('\n')
      .slice(0, -1)
      .filter((line) => /^\d{4}-/.test(line));
  };
  return async () => {
    const restarts = restartsOf(await kube.json<V1Pod>(`${pod}?resourceVersion=0`));
    const before = cursor;
    const since = before?.stamp ? `sinceTime=${encodeURIComponent(before.stamp)}` : 'tailLines=1';
    const previous =
      before && restarts > before.restarts ? await read(`${since}&previous=true`).catch(() => []) : [];
    // sinceTime goes by the second, so some lines come again.
    const readTo = instantOf(before?.stamp ?? '');
    const lines = [...previous, ...(await read(since))].filter((line) => instantOf(stampOf(line)) > readTo);
    cursor = { stamp: stampOf(lines.at(-1) ?? '') || (before?.stamp ?? ''), restarts };
    return before ? lines : [];
  };
}
