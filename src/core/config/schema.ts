import { validate as isSchedule } from 'node-cron';
import { z } from 'zod';
import type { Thresholds } from '../thresholds.ts';
import { distributionNames } from './distributions.ts';
import { selector } from './selector.ts';
import { address, duration, endpoints, port, remotePath, url } from './values.ts';

/** A file on the machine where planeprobe runs. `files.ts` lists these, to resolve and check them. */
export const file = z.string().min(1);

export const schedule = z
  .string()
  .trim()
  .refine(isSchedule, "expected a cron schedule with five or six fields, such as '*/15 * * * * *'");

const etcd = z.strictObject({
  endpoints: endpoints.default([]).describe('One is enough; list all to start while one is down'),
  cacert: file.optional(),
  cert: file.optional(),
  key: file.optional(),
  user: z.string().min(1).optional(),
  password: z.string().optional(),
  passwordFile: file.optional(),
  discover: z.boolean().default(true).describe('False: connect to the listed endpoints only'),
  metricsUrl: url.optional().describe('Such as http://{host}:2381/metrics'),
  metricsPort: port.default(2381).describe("The port on each master's loopback, for the SSH forward"),
  dataDir: remotePath.optional().describe("Default: from etcd's command line, else the distribution's"),
  log: z
    .strictObject({
      source: z.enum(['auto', 'pod', 'journal', 'file', 'off']).default('auto'),
      path: remotePath.optional().describe('May hold *; the newest match is read'),
      unit: z
        .string()
        .regex(/^\w[\w.@-]*$/, 'expected the name of a systemd unit')
        .optional(),
    })
    .prefault({}),
});

const kubernetes = z.strictObject({
  kubeconfig: file.optional(),
  context: z.string().optional(),
  inCluster: z.boolean().default(false).describe("Use the pod's ServiceAccount"),
  apiServers: z.array(url).max(16).optional().describe('Each at its own address. Default: discovered'),
});

const ssh = z.strictObject({
  user: z.string().min(1),
  key: file.optional().describe('Default: the agent at SSH_AUTH_SOCK'),
  port: port.default(22),
  knownHosts: file.optional().describe('Default: ~/.ssh/known_hosts and /etc/ssh/ssh_known_hosts'),
  sudo: z.boolean().default(false).describe('Run the verbs that need root through sudo -n'),
  jump: z.strictObject({ host: address, port: port.default(22), user: z.string().optional() }).optional(),
});

const prometheus = z.strictObject({
  url: url
    // As it is copied from the address bar, or from another program's config.
    .transform((text) => text.replace(/[?#].*/s, '').replace(/(?:\/api\/v1)?(?:\/graph|\/query)?\/*$/, ''))
    .describe('Of Prometheus, Thanos or Mimir, with its path prefix'),
  selector: selector.optional().describe('Picks one cluster of several, such as cluster="prod"'),
  tokenFile: file.optional().describe('A bearer token'),
  user: z
    .string()
    .regex(/^[^:]+$/, 'expected a name alone: the password goes into a file')
    .optional(),
  passwordFile: file.optional(),
  cacert: file.optional(),
  tenant: z
    .string()
    .regex(/^[!-~]+$/, 'expected a name without spaces')
    .optional(),
  tenantHeader: z
    .string()
    .regex(/^[\w-]+$/, 'expected the name of an HTTP header')
    .default('X-Scope-OrgID'),
  timeout: duration('100ms', '5m').prefault('10s').describe('The deadline of each query'),
});

const host = z.strictObject({
  address: address.describe("As in the member's peer URL"),
  name: z.string().min(1).optional(),
  aliases: z.array(address).default([]).describe("The host's other addresses"),
  node: z.string().optional(),
  etcdEndpoint: url.optional().describe('Where to reach its member, if not at the advertised URL'),
  etcdMetricsUrl: url.optional(),
  etcdLogPath: remotePath.optional(),
  nodeExporterUrl: url.optional(),
  sshAddress: address.optional(),
  sshPort: port.optional(),
});

/** The app adds `thresholds`, which come from the features. */
export const clusterSchema = z.strictObject({
  name: z
    .string()
    .regex(/^\w[\w.-]{0,62}$/, 'expected up to 63 letters, digits, dots, dashes or underscores'),
  distribution: z.string().toLowerCase().pipe(z.enum(distributionNames)).optional(),
  timeout: duration('100ms', '1m').prefault('2500ms').describe('The deadline of each call'),
  etcd: etcd.prefault({}),
  kubernetes: kubernetes.optional(),
  ssh: ssh.optional(),
  prometheus: prometheus.optional(),
  local: z.boolean().default(false).describe('planeprobe runs on a master: read that host without SSH'),
  nodeExporterUrl: url.optional().describe('Such as http://{host}:9100/metrics'),
  hosts: z.array(host).default([]),
  throughput: z
    .strictObject({
      enabled: z.boolean().default(false),
      schedule: schedule.default('0 3 * * *'),
      seconds: z.int().min(1).max(10).default(2),
      port: port.min(1024).default(5201),
    })
    .prefault({}),
  workloads: z
    .strictObject({
      enabled: z.boolean().default(false).describe('Audit all pods for workloads that sit on one node'),
      schedule: schedule.default('17 * * * *'),
    })
    .prefault({}),
});

export type ClusterConfig = z.infer<typeof clusterSchema> & { thresholds: Thresholds };
export type EtcdConfig = z.infer<typeof etcd>;
export type KubernetesConfig = z.infer<typeof kubernetes>;
export type PrometheusConfig = z.infer<typeof prometheus>;
export type SshConfig = z.infer<typeof ssh>;
export type HostConfig = z.infer<typeof host>;
