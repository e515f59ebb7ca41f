import { stringify } from 'yaml';
import type { ClusterSettings } from './detect.ts';

/** What `init` writes where it has nothing to go by. */
export const exampleEtcd: ClusterSettings['etcd'] = {
  endpoints: ['https://192.0.2.11:2379'],
  cacert: 'ca.crt',
  cert: 'client.crt',
  key: 'client.key',
};

const onOneLine = {
  collectionStyle: 'flow',
  flowCollectionPadding: false,
  lineWidth: 0,
  blockQuote: false,
  singleQuote: false,
  doubleQuotedAsJSON: true,
} as const;

/** A setting with its value, or else commented out with an example. */
function line(key: string, value: unknown, example: string): string {
  if (value === undefined) return `# ${key}: ${example}`;
  return `${key}: ${stringify(value, onOneLine).trim()}`;
}

/** Explanations start with `##`, so that removing `# ` from any other line gives a valid setting. */
export function configText(cluster: ClusterSettings, schemaPath: string): string {
  const { name, distribution, local, etcd, kubernetes, ssh, prometheus } = cluster;
  const unless = (section: object | undefined): string => (section ? '' : '# ');
  const sshLine = (key: string, example: string): string =>
    ssh ? `  ${line(key, ssh[key], example)}` : `#   ${key}: ${example}`;
  const prometheusLines = Object.entries(prometheus ?? { url: 'http://192.0.2.20:9090' }).flatMap(
    ([key, value]) => (value === undefined ? [] : `    ${unless(prometheus)}  ${line(key, value, '')}`),
  );
  return `# yaml-language-server: $schema=${schemaPath}
## After a change, run: planeprobe check-config --config THIS-FILE
## Relative paths start at this file's folder. A line with a single # is a setting that is not in use.

## For \`planeprobe serve\`.
# listen: 127.0.0.1:9847
## Any address but loopback needs a login.
# web: { basicAuth: { user: oncall, passwordFile: web-password } }
# schedule: '*/15 * * * * *'
# dataDir: /var/lib/planeprobe
# retention: 30d

clusters:
  - ${line('name', name, '')}
    ## kubeadm, kubespray, rke2 or k3s: where etcd's log is, and how a defrag plan gets to etcdctl.
    ${line('distribution', distribution, 'kubeadm')}

    etcd:
      ## The other members are discovered. List them all to get a report while one is down.
      ${line('endpoints', etcd.endpoints && [etcd.endpoints].flat(), '[https://192.0.2.11:2379]')}
      ## planeprobe only reads, but etcd lets this certificate do anything: guard the key.
      ${line('cacert', etcd.cacert, 'ca.crt')}
      ${line('cert', etcd.cert, 'client.crt')}
      ${line('key', etcd.key, 'client.key')}
      ## If etcd has authentication on.
      ${line('user', etcd.user, 'planeprobe')}
      ${line('passwordFile', etcd.user && 'etcd-password', 'etcd-password')}
      ## Metrics come from this URL, else the client port, else this port on each master's loopback.
      ${line('metricsUrl', etcd.metricsUrl, 'http://{host}:2381/metrics')}
      ${line('metricsPort', etcd.metricsPort, '2381')}
      ## On the masters, if not where the distribution keeps them.
      ${line('dataDir', etcd.dataDir, '/var/lib/etcd')}
      # log: { path: /var/log/etcd.log }

    ## Adds API servers, nodes and Cluster API. deploy/rbac makes an account that can only read.
    ${unless(kubernetes)}kubernetes:
    ${unless(kubernetes)}  ${line('kubeconfig', kubernetes?.kubeconfig ?? 'planeprobe.kubeconfig', '')}
    ${kubernetes ? `  ${line('context', kubernetes.context, 'prod')}` : '#   context: prod'}

    ## Reads the master that planeprobe runs on without SSH. Remove it if this file moves elsewhere.
    ${line('local', local, 'true')}

    ## Adds the masters' network, memory, CPU and logs. playbooks/ansible makes an account that can do no more.
    ${unless(ssh)}ssh:
    ${sshLine('user', 'planeprobe')}
    ${sshLine('key', 'id_ed25519')}
    ${sshLine('knownHosts', 'known_hosts')}
    ${sshLine('port', '22')}
    ${sshLine('sudo', 'true')}
    ${ssh ? '  # ' : '#   '}jump: { host: bastion.example.com }

    ## Adds the metrics that cannot be read directly, and \`check --at\`.
    ${unless(prometheus)}prometheus:
${prometheusLines.join('\n')}

    ## Memory, CPU and disk where there is no SSH.
    # nodeExporterUrl: http://{host}:9100/metrics
`;
}
