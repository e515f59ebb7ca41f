import { z } from 'zod';
import type { PrometheusConfig } from '../core/config/schema.ts';
import { readText } from '../core/decode.ts';
import { parseJson } from '../core/json.ts';
import { redactQuote } from '../core/redact.ts';
import type { PrometheusAccess } from './access.ts';
import { hideInError, secretsOf } from './echoes.ts';
import { AccessError } from './failure.ts';
import { Http } from './http.ts';
import { pageOf } from './reply.ts';
import type { HttpReply } from './reply.ts';
import { proxyFor } from './kube/proxy.ts';

const maxBytes = 32 * 2 ** 20;

const point = z.tuple([z.number(), z.string()]);
const series = z.object({
  metric: z.record(z.string(), z.string()),
  value: point.optional(),
  values: z.array(point).optional(),
});
const answer = z.object({
  status: z.enum(['success', 'error']),
  error: z.string().optional(),
  /** A VictoriaMetrics cluster's way to say that a store is away. */
  isPartial: z.boolean().optional(),
  warnings: z.array(z.string()).nullish(),
  data: z.object({ result: z.array(series).nullable() }).nullish(),
});

/** Read anew for every query, so that a rotated token is picked up. */
function headersOf(config: PrometheusConfig): Record<string, string> {
  const { tokenFile, user, passwordFile, tenant, tenantHeader } = config;
  const password = passwordFile && readText(passwordFile).replace(/\r?\n$/, '');
  const token = tokenFile && readText(tokenFile).trim();
  return {
    ...(token !== undefined && { authorization: `Bearer ${token.replace(/^Bearer /, '')}` }),
    ...(user && { authorization: `Basic ${Buffer.from(`${user}:${password ?? ''}`).toString('base64')}` }),
    ...(tenant && { [tenantHeader]: tenant }),
  };
}

function resultOf(reply: HttpReply, secrets: string[]): z.infer<typeof series>[] {
  const { status, error, warnings, isPartial, data } = answer.safeParse(parseJson(reply.body)).data ?? {};
  const quoted = (text: string): string =>
    redactQuote(hideInError(text.slice(0, 4000), secrets)).slice(0, 300);
  if (error && reply.status !== 401 && reply.status !== 403)
    throw new AccessError('failed', `it refused a query: ${quoted(error)}`);
  if (reply.status === 401)
    throw new AccessError('login', 'it wants another token, password or tenant (HTTP status 401)');
  if (reply.status >= 400 && reply.status !== 404) pageOf(reply);
  if (status !== 'success' || !data)
    throw new AccessError(
      'invalid',
      `there is no query API at that URL (HTTP status ${reply.status}): it may need a path prefix, such as /prometheus, or a login`,
    );
  // Thanos and remote read answer with what they have when a store is away. That would pass for a member that is gone.
  const partial = isPartial ? 'a store is away' : warnings?.find((warning) => !warning.startsWith('PromQL '));
  if (partial) throw new AccessError('failed', `its answer is incomplete: ${quoted(partial)}`);
  return data.result ?? [];
}

export function openPrometheus(config: PrometheusConfig): PrometheusAccess {
  const { url, cacert, timeout: timeoutMs } = config;
  const http = new Http(timeoutMs);
  return {
    async query(query, at) {
      // Without nocache, VictoriaMetrics answers for 30 s ago when asked about the last 30 s. Others ignore it.
      const search = new URLSearchParams({ query, time: (at / 1000).toFixed(3), nocache: '1' });
      const tls = cacert ? { ca: readText(cacert) } : {};
      const headers = headersOf(config);
      const request = { headers, proxy: proxyFor(url), timeoutMs, maxBytes };
      const reply = await http.get(`${url}/api/v1/query?${String(search)}`, tls, request);
      return resultOf(reply, secretsOf(headers.authorization)).map(
        ({ metric, value, values = value ? [value] : [] }) => ({
          labels: metric,
          points: values
            .map(([seconds, text]) => ({ at: Math.round(seconds * 1000), value: Number(text) }))
            // VictoriaMetrics gives the marker of a series' end as a sample.
            .filter((it) => !Number.isNaN(it.value)),
        }),
      );
    },
    close: () => http.close(),
  };
}
