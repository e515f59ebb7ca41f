import { Latest } from '../../parse/latest.ts';
import { cite } from '../../parse/reader.ts';
import type { Block, Reader } from '../../parse/reader.ts';
import { aggregatedOf, apiServiceObject } from './objects.ts';
import type { ApiService } from './observations.ts';

const header = /^[\s|]*NAME[\s|]+SERVICE[\s|]+AVAILABLE\b/i;
// A row is plain enough without its header, which grep drops.
const row = new RegExp(
  [
    /^[\s|]*(?:apiservice\.apiregistration\.k8s\.io\/)?(?<name>v\d\w{0,20}\.[\w.-]{0,253})[\s|]+/,
    /(?<service>Local|[\w-]{1,63}\/[\w-]{1,63})[\s|]+/,
    /(?<state>True|False)\b(?:\s+\((?<reason>\w+)\))?/,
  ]
    .map(({ source }) => source)
    .join(''),
  'i',
);
const claim = 'kubectl get apiservices';

export const apiServicesReader: Reader = {
  understands: '`kubectl get apiservices`, as a table, JSON or YAML',
  start: () => {
    const lists = new Map<Block, { source: string; items: Latest<ApiService> }>();
    const add = (block: Block, source: string, found: ApiService[]): string => {
      const list = lists.get(block) ?? { source, items: new Latest<ApiService>() };
      if (lists.size < 100) lists.set(block, list);
      for (const it of found) list.items.set(it.name, it);
      return claim;
    };
    return {
      line: (line) => {
        if (header.test(line.text)) return claim;
        const { name, service = '', state = '', reason = null } = row.exec(line.text)?.groups ?? {};
        if (name === undefined) return undefined;
        const available = state.toLowerCase() === 'true';
        const found = { name, service, available, reason, message: null, since: null };
        return add(line.block, cite(line), service.includes('/') ? [found] : []);
      },
      document: (document) => {
        const parsed =
          document.kind === 'APIService' ? apiServiceObject.safeParse(document.object).data : undefined;
        return parsed && add(document.block, cite(document), aggregatedOf(parsed));
      },
      finish: ({ now }) =>
        [...lists.values()].map(({ source, items }) => ({
          kind: 'apiservices',
          subject: 'cluster',
          peer: source,
          from: now,
          to: now,
          source,
          value: items.all(),
        })),
    };
  },
};
