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
  endpoints: endpoints
    .default([])
    .describe('Client URLs. One is enough; list all, so that planeprobe can start while one is down'),
  cacert: file.optional().describe("etcd's CA certificate, as PEM"),
  cert: file.optional().describe('A client certificate, as PEM'),
  key: file.optional().describe('Its key, without a passphrase'),
  user: z.string().min(1).optional().describe("A user, if etcd's authentication is on"),
  password: z.string().optional().describe('Its password'),
  passwordFile: file.optional().describe('A file that holds its password'),
  discover: z.boolean().default(true).describe('False: connect to the listed endpoints only'),
  metricsUrl: url
    .optional()
    .describe('Such as http://{host}:2381/metrics. Default: the client port, else an SSH forward'),
  metricsPort: port.default(2381).describe("The port on each master's loopback, for the SSH forward"),
  dataDir: remotePath
    .optional()
    .describe(
      "etcd's data folder, for its free space. Default: from etcd's command line, else the distribution's",
    ),
  log: z
    .strictObject({
      source: z
        .enum(['auto', 'pod', 'journal', 'file', 'off'])
        .default('auto')
        .describe('auto prefers SSH, which works while the API server does not'),
      path: remotePath.optional().describe("etcd's log file. It may hold *; the newest match is read"),
      unit: z
        .string()
        .regex(/^\w[\w.@-]*$/, 'expected the name of a systemd unit')
        .optional()
        .describe("etcd's systemd unit"),
    })
    .prefault({}),
});

const kubernetes = z.strictObject({
  kubeconfig: file.optional().describe('A kubeconfig file'),
  context: z.string().optional().describe("Default: the kubeconfig's current one"),
  inCluster: z.boolean().default(false).describe("Use the pod's ServiceAccount"),
  apiServers: z.array(url).max(16).optional().describe("Each API server's own URL. Default: discovered"),
});

const ssh = z.strictObject({
  user: z.string().min(1).describe('The account on each host'),
  key: file.optional().describe('A private key without a passphrase. Default: the agent at SSH_AUTH_SOCK'),
  port: port.default(22).describe("The hosts' SSH port"),
  knownHosts: file
    .optional()
    .describe(
      'Default: ~/.ssh/known_hosts and /etc/ssh/ssh_known_hosts. Hashed entries work; host certificates and ~/.ssh/config are not read',
    ),
  sudo: z.boolean().default(false).describe('Run the verbs that need root through sudo -n'),
  jump: z
    .strictObject({
      host: address.describe('A jump host, which takes the same key'),
      port: port.default(22).describe('Its SSH port'),
      user: z.string().optional().describe('The account there. Default: ssh.user'),
    })
    .optional(),
});

const prometheus = z.strictObject({
  url: url
    // As it is copied from the address bar, or from another program's config.
    .transform((text) => text.replace(/[?#].*/s, '').replace(/(?:\/api\/v1)?(?:\/graph|\/query)?\/*$/, ''))
    .describe('Of Prometheus, VictoriaMetrics, Thanos or Mimir, with its path prefix'),
  selector: selector.optional().describe('Picks one cluster of several, such as cluster="prod"'),
  tokenFile: file.optional().describe('A bearer token'),
  user: z
    .string()
    .regex(/^[^:]+$/, 'expected a name alone: the password goes into a file')
    .optional()
    .describe('A user for basic auth'),
  passwordFile: file.optional().describe('A file that holds its password'),
  cacert: file.optional().describe('The CA of its certificate'),
  tenant: z
    .string()
    .regex(/^[!-~]+$/, 'expected a name without spaces')
    .optional()
    .describe('The tenant, in Mimir or Thanos'),
  tenantHeader: z
    .string()
    .regex(/^[\w-]+$/, 'expected the name of an HTTP header')
    .default('X-Scope-OrgID')
    .describe('The header that carries the tenant'),
  timeout: duration('100ms', '5m').prefault('10s').describe('The deadline of each query'),
});

const host = z.strictObject({
  address: address.describe("As in the member's peer URL, or a Node's address"),
  name: z.string().min(1).optional().describe('Its name in reports'),
  aliases: z.array(address).default([]).describe("The host's other addresses"),
  node: z.string().optional().describe('The name of its Node'),
  etcdEndpoint: url.optional().describe('Where to reach its member, if not at the advertised URL'),
  etcdMetricsUrl: url.optional().describe("Its member's metrics"),
  etcdLogPath: remotePath.optional().describe("Its member's log file"),
  nodeExporterUrl: url.optional().describe('Its node_exporter'),
  sshAddress: address.optional().describe('Its address for SSH'),
  sshPort: port.optional().describe('Its port for SSH'),
});

/** The app adds `thresholds`, which come from the features. */
export const clusterSchema = z.strictObject({
  name: z
    .string()
    .regex(/^\w[\w.-]{0,62}$/, 'expected up to 63 letters, digits, dots, dashes or underscores')
    .describe('The cluster label of its metrics, and the name of its history'),
  distribution: z
    .string()
    .toLowerCase()
    .pipe(z.enum(distributionNames))
    .optional()
    .describe('kubeadm, kubespray, rke2 or k3s: where logs and data are, and how a plan reaches etcdctl'),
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
      enabled: z.boolean().default(false).describe('Run iperf3 between the masters, which fills their links'),
      schedule: schedule.default('0 3 * * *').describe('When it runs'),
      seconds: z.int().min(1).max(10).default(2).describe('How long each direction runs'),
      port: port.min(1024).default(5201).describe("iperf3's port"),
    })
    .prefault({}),
  workloads: z
    .strictObject({
      enabled: z.boolean().default(false).describe('Audit all pods for workloads that sit on one node'),
      schedule: schedule.default('17 * * * *').describe('When the audit runs'),
    })
    .prefault({}),
});

export type ClusterConfig = z.infer<typeof clusterSchema> & { thresholds: Thresholds };
export type EtcdConfig = z.infer<typeof etcd>;
export type KubernetesConfig = z.infer<typeof kubernetes>;
export type PrometheusConfig = z.infer<typeof prometheus>;
export type SshConfig = z.infer<typeof ssh>;
export type HostConfig = z.infer<typeof host>;
