import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { ClusterReport } from '../../src/core/report.ts';
import { run, type Lab } from '../lab/index.ts';
import build from './build.ts';

// Under vitest it is built already; a benchmark or the demo builds it here.
if (!process.env.PLANEPROBE_UNDER_TEST) process.on('exit', build());

/** The command line of the built program. */
export const planeprobe = [process.execPath, process.env.PLANEPROBE_UNDER_TEST!];

export function cli(args: string[], options: { env?: NodeJS.ProcessEnv; input?: string } = {}) {
  return run([...planeprobe, ...args], { check: false, ...options });
}

/** A cluster of the config with etcd access alone. */
export function etcdAccess(lab: Lab) {
  const tls = lab.tls && { cacert: lab.tls.ca, cert: lab.tls.cert, key: lab.tls.key };
  return { name: 'lab', etcd: { endpoints: lab.endpoints, ...tls, ...lab.login } };
}

/** A cluster of the config with every access that the lab offers. */
export function fullAccess(lab: Lab) {
  const { name, etcd } = etcdAccess(lab);
  const { ssh, apiservers: kube } = lab.options;
  const isolated = 'expose' in lab;
  return {
    name,
    etcd: isolated ? { ...etcd, log: { path: '/var/log/etcd.log' } } : etcd,
    ...(ssh && {
      ssh: { user: lab.ssh.user, port: lab.ssh.port, key: lab.ssh.key, knownHosts: lab.ssh.knownHosts },
    }),
    ...(kube && {
      // On loopback the kubernetes service lists no servers.
      kubernetes: {
        kubeconfig: lab.kube.kubeconfig,
        apiServers: isolated ? undefined : lab.kube.apiservers.map(({ url }) => url),
      },
    }),
    ...(!isolated && {
      hosts: lab.members.map(({ host, logFile }) => ({
        address: host.address,
        name: host.name,
        etcdLogPath: logFile,
      })),
    }),
  };
}

/** Thresholds for a test that is not about speed: under these, a busy machine is not a slow cluster. */
export const despiteLoad = Object.fromEntries(
  [
    ...[
      'slowReadMs',
      'slowApiReadMs',
      'stuckWriteMs',
      'slowDatastoreMs',
      'slowRequests',
      'echoMs',
      'fsyncSlowMs',
      'commitSlowMs',
      'peerRttMs',
    ],
    ...['retransmitPercent', 'cpuWaitPercent', 'cpuPressurePercent', 'cpuStealPercent'],
    ...['apiBadRequests', 'apiPooledBadPercent', 'slowGetMeanMs', 'slowWriteMeanMs', 'slowListMeanMs'],
    ...['stallMs', 'slowLargeAnswerMs', 'unusualPeersRatio', 'unusualPastRatio'],
  ].map((name) => [name, 1e6]),
);

let files = 0;

export function writeConfig(lab: Lab, ...clusters: object[]): string {
  const file = join(lab.dir, `planeprobe-${(files += 1)}.yaml`);
  writeFileSync(file, stringify({ clusters }));
  return file;
}

/** Runs `check` from the lab's operator. */
export async function check(lab: Lab, cluster: object = fullAccess(lab), args = ['--window', '2s']) {
  const argv = [...planeprobe, 'check', '--config', writeConfig(lab, cluster), '-o', 'json', ...args];
  const result = await lab.operator.exec(argv, { check: false });
  if (!result.stdout) throw new Error(`check printed no report: ${result.stderr}`);
  return { ...result, report: JSON.parse(result.stdout).clusters[0] as ClusterReport };
}

export const suspect = (report: ClusterReport, id: string) => report.suspects.find((one) => one.id === id)!;

/** `id@subject` of each finding above info, in their order. */
export const troubles = (report: ClusterReport) =>
  report.findings.filter(({ severity }) => severity !== 'info').map(({ id, subject }) => `${id}@${subject}`);
