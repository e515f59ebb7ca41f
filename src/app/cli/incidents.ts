import querystring from 'node:querystring';
import { access, constants } from 'node:fs/promises';
import { z } from 'zod';
import { explain } from '../../access/failure.ts';
import { Http } from '../../access/http.ts';
import { localPath } from '../../core/config/values.ts';
import { readText } from '../../core/decode.ts';
import { InputError, codeOf, messageOf } from '../../core/errors.ts';
import { list } from '../../core/format.ts';
import { parseJson } from '../../core/json.ts';
import { storedClusters } from '../../outputs/history/clusters.ts';
import type { Database } from '../../outputs/history/database.ts';
import { historyPath } from '../../outputs/history/file.ts';
import { withHistory } from '../../outputs/history/read-only.ts';
import { readIncident, readIncidents } from '../../outputs/history/read.ts';
import { mostListed } from '../../outputs/history/types.ts';
import { incidentMarkdown } from '../../outputs/report/incident-summary.ts';
import { incidentsJson, listed, listedIncident, newestFirst } from '../../outputs/report/incidents.ts';
import type { ListedIncident } from '../../outputs/report/incidents.ts';
import { renderIncident, renderIncidents } from '../../outputs/report/text/incidents.ts';
import { defaultDataDir } from '../config/resolve.ts';
import { resolveTarget } from './target.ts';

interface Options {
  url?: string;
  tokenFile?: string;
  cacert?: string;
  config?: string;
  dataDir?: string;
  cluster?: string;
  limit: string;
  output: 'text' | 'json' | 'markdown' | 'html';
}

/** A service, or its data folder. */
interface Source {
  incidents: (limit: number, id: number | undefined) => ListedIncident[] | Promise<ListedIncident[]>;
  exported: (incident: ListedIncident) => Promise<string>;
}

const timeoutMs = 15_000;

async function fromFolder({ config, dataDir: flagged, cluster }: Options): Promise<Source> {
  const configured = config === undefined ? defaultDataDir() : (await resolveTarget({ config })).dataDir;
  const dataDir = flagged === undefined ? configured : localPath(flagged, process.cwd());
  const path = historyPath(dataDir);
  await access(path, constants.R_OK).catch((error: unknown) => {
    throw new InputError(
      codeOf(error) === 'EACCES'
        ? `${path} may not be read by this user. Use sudo, or ask the service with --url.`
        : `There is no history in ${dataDir}. Name the service's folder with --data-dir or --config, or ask it with --url.`,
    );
  });
  const read = <T>(work: (database: Database) => T): T => {
    try {
      return withHistory(dataDir, work);
    } catch (error) {
      throw new InputError(`${path} cannot be read: ${messageOf(error)}`);
    }
  };
  // A name stands for the cluster that had it last.
  const keys = new Map(
    read(storedClusters)
      .toReversed()
      .map(({ key }) => [key.replace(/\/.*/, ''), key]),
  );
  if (cluster !== undefined && !keys.has(cluster))
    throw new InputError(
      `--cluster: ${path} has no cluster "${cluster}"; it has: ${list(keys.keys()) || 'none'}`,
    );
  const chosen = [...keys].filter(([name]) => name === (cluster ?? name));
  const now = Date.now();
  return {
    incidents: (limit, id) =>
      read((database) =>
        chosen.flatMap(([name, key]) =>
          readIncidents(database, key, { now, limit, id }).map((it) => listed(it, name, now)),
        ),
      ),
    async exported({ cluster: name, id }) {
      const detail = read((database) => readIncident(database, keys.get(name) ?? name, id, now));
      if (!detail) throw new InputError(`Incident ${id} is no longer kept.`);
      return (await import('../../outputs/report/html/incident.ts')).incidentFile(name, detail, now);
    },
  };
}

function textOf(flag: string, file: string | undefined): string | undefined {
  try {
    return file === undefined ? undefined : readText(localPath(file, process.cwd()));
  } catch (error) {
    throw new InputError(`${flag}: ${messageOf(error)}`);
  }
}

function fromService(typed: string, { tokenFile, cacert, cluster }: Options): Source {
  const url = URL.parse(typed.includes('://') ? typed : `http://${typed}`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError("--url: expected the service's address, such as http://127.0.0.1:9847");
  const token = /\S+/.exec(textOf('--token-file', tokenFile) ?? '')?.[0];
  const login = Buffer.from(querystring.unescape(`${url.username}:${url.password}`)).toString('base64');
  const basic = url.username ? `Basic ${login}` : undefined;
  const authorization = token ? `Bearer ${token}` : basic;
  const tls = { ca: textOf('--cacert', cacert) };
  // The address of a page will do, as it is copied from a browser.
  const base = url.origin + url.pathname.replace(/\/(?:report|plan|incidents?)?(?:\.json)?$/, '');
  const named = cluster ?? url.searchParams.get('cluster') ?? '';
  const http = new Http(timeoutMs);

  async function get(route: string, query: Record<string, string>): Promise<string> {
    const request = { timeoutMs, maxBytes: 2 ** 26, headers: { authorization } };
    const { status, body } = await http
      .get(`${base}/${route}?${new URLSearchParams(query).toString()}`, tls, request)
      .catch((error: unknown) => {
        throw new InputError(`${base} could not be asked: ${explain(error).detail}`);
      });
    if (status === 200) return body;
    const reason =
      z.object({ error: z.string() }).safeParse(parseJson(body)).data?.error ??
      'Is it planeprobe, of this version?';
    const login = 'Give a token with --token-file, or USER:PASSWORD@ in the URL.';
    throw new InputError(`${base} answered with HTTP status ${status}. ${status === 401 ? login : reason}`);
  }
  return {
    async incidents(limit, id) {
      const body = await get('incidents.json', {
        cluster: named,
        limit: String(limit),
        id: String(id ?? ''),
      });
      const answer = z.object({ incidents: z.array(listedIncident) }).safeParse(parseJson(body)).data;
      if (!answer) throw new InputError(`${base} did not answer with incidents. Is it planeprobe's address?`);
      return answer.incidents;
    },
    exported: (incident) =>
      get('incident', { cluster: incident.cluster, id: String(incident.id), download: 'true' }),
  };
}

function checkArguments(typedId: string | undefined, options: Options): void {
  if (!/^[1-9]\d*$/.test(options.limit) || Number(options.limit) > mostListed)
    throw new InputError(`--limit: expected a whole number from 1 to ${mostListed}`);
  if (typedId !== undefined && !/^[1-9]\d{0,8}$/.test(typedId))
    throw new InputError(`"${typedId}" is not an incident's number. \`planeprobe incidents\` lists them.`);
  if (typedId === undefined && options.output === 'html')
    throw new InputError('-o html: give the number of one incident');
}

async function rendered(typedId: string | undefined, options: Options): Promise<string> {
  const { url, output } = options;
  checkArguments(typedId, options);
  const source = url === undefined ? await fromFolder(options) : fromService(url, options);
  const [limit, id] = [Number(options.limit), typedId === undefined ? undefined : Number(typedId)];
  const incidents = newestFirst(await source.incidents(limit, id));
  const [first, second] = incidents;
  if (id !== undefined && !first)
    throw new InputError(`There is no incident ${id}. \`planeprobe incidents\` lists them.`);
  if (id !== undefined && second)
    throw new InputError(
      `${list(incidents.map(({ cluster }) => cluster))} each have an incident ${id}. Pick one with --cluster.`,
    );

  const shown = incidents.slice(0, limit);
  if (output === 'json') return incidentsJson(shown);
  if (output === 'markdown') return shown.map(incidentMarkdown).join('\n');
  if (id === undefined || !first) return renderIncidents(shown);
  return output === 'html' ? source.exported(first) : renderIncident(first);
}

export async function run(id: string | undefined, options: Options): Promise<number> {
  process.stdout.write(await rendered(id, options));
  return 0;
}
