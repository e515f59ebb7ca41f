import type { Observation } from '../../core/observation.ts';
import { Latest } from '../../parse/latest.ts';
import { parseLogEntry } from '../../parse/log-entry.ts';
import { cite } from '../../parse/reader.ts';
import type { Block, Reader } from '../../parse/reader.ts';
import { aggregatedOf, apiServiceObject, isBuiltIn } from './objects.ts';
import type { ApiService } from './observations.ts';

const header = /^[\s|]*NAME[\s|]+SERVICE[\s|]+AVAILABLE\b/i;
// A row is plain enough without its header, which grep drops.
const row =
  /^[\s|]*(?:apiservice\.apiregistration\.k8s\.io\/)?(?<name>v\d\w{0,20}\.[\w.-]{0,253})[\s|]+(?<service>Local|[\w-]{1,63}\/[\w-]{1,63})[\s|]+(?<state>True|False)\b(?:\s+\((?<reason>\w+)\))?/i;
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
        const parsed = document.kind === 'APIService' ? apiServiceObject.safeParse(document.object).data : undefined;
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

// Only what the API server answers on the group's behalf: a time-out or a refusal may be its own.
const discoveryError =
  /(?<![\w./-])(?<group>[a-z\d][a-z\d.-]{0,252})\/(?<version>v\d\w{0,20}): (?<error>the server is currently unable to handle the request|stale GroupVersion discovery|an error on the server \(\\?"service unavailable)/g;
const discoveryFailed = /get resource list for |complete list of server APIs: /;
/** kubectl's limit for one call of discovery is 32 s, and it tries four times. */
const longestRunMs = 130_000;

interface Run {
  name: string;
  source: string;
  error: string;
  first: number | null;
  last: number | null;
}

export const discoveryErrorsReader: Reader = {
  understands: "kubectl's errors of discovery",
  start: (clock) => {
    const runs = new Latest<Run>();
    return {
      line: (line) => {
        // A server's log says the same, over hours and with its own timing.
        if (!discoveryFailed.test(line.text) || line.unit !== null || /\blogs\b/.test(line.block.command ?? '')) return undefined;
        const at = parseLogEntry(line, clock)?.at ?? null;
        const pid = /^\s*E\d{4} \S+ +(?<pid>\d+) /.exec(line.text)?.groups?.pid;
        // A container's first process is no command that someone waits for.
        if (pid === '1') return undefined;
        const found = [...line.text.matchAll(discoveryError)].flatMap(({ groups: { group, version, error = '' } = {} }) => {
          const name = `${version ?? ''}.${group ?? ''}`;
          return isBuiltIn(name) ? [] : { name, error: error.replace(/ \(.*/, '') };
        });
        for (const it of found) {
          const key = `${it.name} ${pid ?? ''}`;
          runs.set(key, { ...it, source: cite(line), first: at, ...runs.get(key), last: at });
        }
        return found.length > 0 ? "kubectl's errors of discovery" : undefined;
      },
      finish: ({ now }) => {
        const waited = ({ first, last }: Run): number => {
          const ms = first === null || last === null ? 0 : Math.max(0, last - first);
          return ms > longestRunMs ? 0 : ms;
        };
        const longest = new Map(runs.all().sort((a, b) => waited(a) - waited(b)).map((run) => [run.name, run]));
        return [...longest.values()].map((run): Observation => ({
          kind: 'apiservice-discovery',
          subject: 'cluster',
          peer: run.name,
          from: now,
          to: now,
          source: run.source,
          value: { ms: waited(run), error: run.error },
        }));
      },
    };
  },
};
