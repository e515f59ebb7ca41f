import type { V1Pod } from '@kubernetes/client-node';
import type { HostAccess, KubeAccess } from '../../../access/access.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { pageOf } from '../../../access/reply.ts';
import { parseTime } from '../../../parse/times.ts';

/** Each call gives the lines written since the call before. The first only finds its place. */
export type Tail = () => Promise<string[]>;

export function fileTail(hosts: HostAccess, host: string, path: string): Tail {
  let cursor = ['0', '0'];
  return async () => {
    const [state = '', ...lines] = outputOf(await hosts.run(host, 'etcd-log-file', [path, ...cursor])).split(
      '\n',
    );
    cursor = state.split(' ');
    return lines;
  };
}

export function journalTail(hosts: HostAccess, host: string, unit: string): Tail {
  let cursor = '0';
  return async () => {
    const [now = '0', ...lines] = outputOf(await hosts.run(host, 'etcd-log-journal', [unit, cursor])).split(
      '\n',
    );
    cursor = now;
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
