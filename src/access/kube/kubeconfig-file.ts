import { parse } from 'yaml';
import { z } from 'zod';
import { readText } from '../../core/decode.ts';
import { codeOf, fileProblem, InputError } from '../../core/errors.ts';
import { bracketed } from '../../core/urls.ts';

/** As in Go, an empty value is an absent one. */
function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z
    .preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional())
    .optional();
}

const text = optional(z.string());
const texts = optional(z.array(z.string()));

const clusterSchema = z.object({
  server: z.string(),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': optional(z.boolean()),
  'tls-server-name': text,
  'proxy-url': text,
  extensions: optional(z.array(z.object({ name: z.string(), extension: z.unknown() }))),
});

const userSchema = z.object({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'auth-provider': optional(z.object({ name: z.string(), config: optional(z.record(z.string(), text)) })),
  exec: optional(
    z.object({
      apiVersion: text,
      command: z.string(),
      args: texts,
      env: optional(z.array(z.object({ name: z.string(), value: text }))),
      provideClusterInfo: optional(z.boolean()),
    }),
  ),
});

// Only the entries in use are checked further, so that a broken one for another cluster does no harm.
const entries = optional(z.array(z.looseObject({ name: text })));
const fileSchema = z.object({
  clusters: entries,
  users: entries,
  contexts: entries,
  'current-context': text,
});
const contextSchema = z.object({ cluster: z.string(), user: text });

export interface Context {
  /** Absent in a pod. */
  name?: string | undefined;
  cluster: z.infer<typeof clusterSchema>;
  user: z.infer<typeof userSchema>;
}

// The parser's own message quotes the file, which holds credentials.
function unreadable(file: string, where = ''): InputError {
  return new InputError(
    `${file}: not a kubeconfig that can be read${where}; check it with "kubectl config view"`,
  );
}

function checked<T>(file: string, schema: z.ZodType<T>, value: unknown, ...path: string[]): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const at = [...path, ...(parsed.error.issues[0]?.path ?? [])].join('.');
  throw unreadable(file, at && `, at ${at}`);
}

export function readKubeconfig(file: string): z.infer<typeof fileSchema> {
  let raw: unknown;
  try {
    // YAML 1.1, as kubectl reads it, but a name such as 2026-01-01 stays text.
    const customTags = (tags: unknown[]): never[] =>
      tags.filter((tag) => !(tag as { tag: string }).tag.endsWith(':timestamp')) as never[];
    raw = parse(readText(file), { logLevel: 'error', version: '1.1', uniqueKeys: false, customTags });
  } catch (error) {
    throw /^E[A-Z]+$/.test(String(codeOf(error)))
      ? new InputError(`cannot read ${file}: ${fileProblem(error)}`)
      : unreadable(file);
  }
  return checked(file, fileSchema, raw ?? {});
}

export function readContext(file: string, wanted: string | undefined): Context {
  const { clusters, users, contexts = [], 'current-context': current } = readKubeconfig(file);
  const entry = contexts.find(({ name }) => name === (wanted ?? current));
  if (!entry) {
    const absent = wanted === undefined ? 'no current context' : `no context "${wanted}"`;
    throw new InputError(
      `${file}: ${absent}; it has: ${contexts.map(({ name }) => name).join(', ') || 'none'}`,
    );
  }
  const names = checked(file, contextSchema, entry.context, 'context');
  const cluster = clusters?.find(({ name }) => name === names.cluster)?.cluster;
  const user = users?.find(({ name }) => name === names.user)?.user ?? {};
  return {
    name: entry.name,
    cluster: checked(file, clusterSchema, cluster, 'cluster'),
    user: checked(file, userSchema, user, 'user'),
  };
}

export function podContext(): Context {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host) throw new InputError('kubernetes.inCluster: planeprobe is not running in a pod');
  const account = '/var/run/secrets/kubernetes.io/serviceaccount';
  return {
    cluster: { server: `https://${bracketed(host)}:${port}`, 'certificate-authority': `${account}/ca.crt` },
    user: { tokenFile: `${account}/token` },
  };
}
