import { homedir } from 'node:os';
import { join } from 'node:path';
import type { z } from 'zod';
import type { ClusterConfig, EtcdConfig, PrometheusConfig } from '../../core/config/schema.ts';
import { localPath } from '../../core/config/values.ts';
import { InputError } from '../../core/errors.ts';
import { resolveClusterFiles, resolveWebFiles } from './files.ts';
import type { Problem } from './files.ts';
import { configSchema } from './schema.ts';
import type { Config } from './schema.ts';
import { keysAt, nearest } from './suggest.ts';

export interface Origin {
  /** What relative paths are relative to. */
  folder: string;
  /** Names the place of a key for people: a file and line, or a flag. */
  place: (path: PropertyKey[]) => string;
  /** The one cluster to keep, so that the others' files need not be readable. */
  cluster?: string | undefined;
}

const maxProblems = 10;

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code !== 'unrecognized_keys') {
    const absent = issue.input === undefined || issue.input === null;
    const message = absent ? 'needs a value' : issue.message.replace(/^Invalid (?:input|option): /, '');
    return [{ path: issue.path, message }];
  }
  const allowed = keysAt(configSchema, issue.path);
  return issue.keys.map((key) => {
    const meant = nearest(key, allowed);
    return {
      path: [...issue.path, key],
      message: `unknown key; ${meant ? `did you mean ${meant}?` : `known here: ${allowed.join(', ')}`}`,
    };
  });
}

/** A key, and what is wrong with it if the condition holds. */
type Check = [condition: unknown, key: string, message: string];

function etcdChecks({
  endpoints,
  cacert,
  cert,
  key,
  user,
  password,
  passwordFile,
  metricsUrl,
}: EtcdConfig): Check[] {
  const secret = password ?? passwordFile;
  return [
    [endpoints.length === 0 && (cacert ?? cert ?? user ?? metricsUrl), 'etcd.endpoints', 'needs a value'],
    [cert && !key, 'etcd.cert', 'a client certificate needs its key'],
    [key && !cert, 'etcd.key', 'a client key needs its certificate'],
    [user && !secret, 'etcd.user', 'a user needs a password'],
    [secret && !user, 'etcd', 'a password needs a user'],
    [password && passwordFile, 'etcd.passwordFile', 'give password or passwordFile, not both'],
  ];
}

function prometheusChecks({ user, passwordFile, tokenFile }: PrometheusConfig): Check[] {
  return [
    [user && !passwordFile, 'prometheus.user', 'a user needs a password file'],
    [passwordFile && !user, 'prometheus.passwordFile', 'a password needs a user'],
    [user && tokenFile, 'prometheus.tokenFile', 'give a token or a user, not both'],
  ];
}

function contradictions({ etcd, kubernetes, ssh, prometheus, throughput, hosts }: ClusterConfig): Problem[] {
  const asksNothing = etcd.endpoints.length === 0 && !kubernetes && !prometheus;
  const bothOrNeither = kubernetes?.inCluster === Boolean(kubernetes?.kubeconfig);
  const names = hosts.flatMap(({ name }) => name ?? []);
  const checks: Check[] = [
    ...etcdChecks(etcd),
    [asksNothing, '', 'names nothing to ask: give kubernetes.kubeconfig, prometheus.url or etcd.endpoints'],
    [bothOrNeither, 'kubernetes', 'give either kubeconfig or inCluster: true'],
    [
      ssh && !ssh.key && !process.env.SSH_AUTH_SOCK,
      'ssh.user',
      'SSH needs a key, or an agent at SSH_AUTH_SOCK',
    ],
    ...(prometheus ? prometheusChecks(prometheus) : []),
    [throughput.enabled && !ssh, 'throughput.enabled', 'iperf3 runs over SSH, which is not configured'],
    [new Set(names).size < names.length, 'hosts', 'two hosts have the same name'],
  ];
  return checks
    .filter(([broken]) => broken)
    .map(([, key, message]) => ({ path: key ? key.split('.') : [], message }));
}

/** As etcdctl does, takes HOST:PORT to mean TLS when there are certificates. */
function completeEndpoints({ etcd, kubernetes }: ClusterConfig): void {
  const scheme = (etcd.cacert ?? etcd.cert) ? 'https' : 'http';
  const origin = (text: string): string =>
    new URL(text.includes('://') ? text : `${scheme}://${text}`).origin;
  etcd.endpoints = [...new Set(etcd.endpoints.map(origin))];
  if (kubernetes?.apiServers) kubernetes.apiServers = kubernetes.apiServers.map(origin);
}

export function defaultDataDir(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'planeprobe');
}

/** Turns settings, from a file or from flags, into a config that is known to be usable. */
export function resolveConfig(settings: unknown, { folder, place, cluster: only }: Origin): Config {
  const refuse = (problems: Problem[]): never => {
    const lines = problems.slice(0, maxProblems).map(({ path, message }) => `${place(path)}: ${message}`);
    if (problems.length > maxProblems) lines.push(`and ${problems.length - maxProblems} more`);
    throw new InputError(lines.join('\n'));
  };
  const parsed = configSchema.safeParse(settings, { reportInput: true });
  if (!parsed.success) {
    // A misspelt key also leaves the right one missing, which would be the same fault twice.
    const unknown = parsed.error.issues.filter(({ code }) => code === 'unrecognized_keys');
    return refuse((unknown.length > 0 ? unknown : parsed.error.issues).flatMap(problemsOf));
  }
  const config = parsed.data;
  const names = config.clusters.map(({ name }) => name);
  const problems = config.clusters.flatMap((cluster, index): Problem[] => {
    const at = ['clusters', index];
    // Names become file names, and some file systems ignore case.
    if (names.findIndex((name) => name.toLowerCase() === cluster.name.toLowerCase()) < index) {
      return [{ path: [...at, 'name'], message: `another cluster is already named ${cluster.name}` }];
    }
    if (only !== undefined && cluster.name !== only) return [];
    completeEndpoints(cluster);
    const found = [...contradictions(cluster), ...resolveClusterFiles(cluster, folder)];
    return found.map(({ path, message }) => ({ path: [...at, ...path], message }));
  });
  problems.push(...resolveWebFiles(config, folder));
  if (problems.length > 0) refuse(problems);
  const clusters = config.clusters.filter(({ name }) => only === undefined || name === only);
  if (clusters.length === 0)
    throw new InputError(`--cluster: there is no cluster "${only ?? ''}"; there is: ${names.join(', ')}`);
  return { ...config, clusters, dataDir: localPath(config.dataDir ?? defaultDataDir(), folder) };
}
