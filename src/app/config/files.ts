import { X509Certificate, createPrivateKey } from 'node:crypto';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { localPath } from '../../core/config/values.ts';
import { readText } from '../../core/decode.ts';
import { codeOf, fileProblem } from '../../core/errors.ts';
import type { Config } from './schema.ts';

/** A fault in the settings, at the path of the key that holds it. */
export interface Problem {
  path: PropertyKey[];
  message: string;
}

type Check = (content: string) => string | undefined;

function parses(parse: (content: string) => unknown, what: string): Check {
  return (content) => {
    try {
      parse(content);
      return undefined;
    } catch (error) {
      return content.includes('ENCRYPTED') || codeOf(error) === 'ERR_MISSING_PASSPHRASE'
        ? 'has a passphrase, which planeprobe cannot ask for'
        : `is not ${what}`;
    }
  };
}

const certificate = parses((content) => new X509Certificate(content), 'a PEM certificate');
const privateKey = parses(createPrivateKey, 'a PEM private key');
const anything: Check = () => undefined;

const token: Check = (content) =>
  /^(?:Bearer )?[!-~]+$/.test(content.trim()) ? undefined : 'is not one token';

const sshKey: Check = (content) => {
  const body = /BEGIN OPENSSH PRIVATE KEY-+(?<body>[^-]+)/.exec(content)?.groups?.body;
  if (body === undefined && !content.includes('PRIVATE KEY')) return 'is not a private SSH key';
  const locked =
    body === undefined ? content.includes('ENCRYPTED') : Buffer.from(body, 'base64').includes('bcrypt');
  return locked ? 'has a passphrase: add it to ssh-agent, and leave the key out here' : undefined;
};

function resolveFiles(
  holder: object | undefined,
  at: PropertyKey[],
  folder: string,
  checks: Record<string, Check>,
): Problem[] {
  const settings = (holder ?? {}) as Record<string, unknown>;
  return Object.entries(checks).flatMap(([key, check]) => {
    if (typeof settings[key] !== 'string') return [];
    const file = (settings[key] = localPath(settings[key], folder));
    try {
      const fault = check(readText(file));
      return fault ? [{ path: [...at, key], message: `${file} ${fault}` }] : [];
    } catch (error) {
      return [{ path: [...at, key], message: `cannot read ${file}: ${fileProblem(error)}` }];
    }
  });
}

/** Makes the cluster's paths absolute, and tries each file now rather than in the first round. */
export function resolveClusterFiles(
  { etcd, kubernetes, ssh, prometheus }: ClusterConfig,
  folder: string,
): Problem[] {
  const problems = [
    ...resolveFiles(etcd, ['etcd'], folder, {
      cacert: certificate,
      cert: certificate,
      key: privateKey,
      passwordFile: anything,
    }),
    ...resolveFiles(kubernetes, ['kubernetes'], folder, { kubeconfig: anything }),
    ...resolveFiles(ssh, ['ssh'], folder, { key: sshKey, knownHosts: anything }),
    ...resolveFiles(prometheus, ['prometheus'], folder, {
      cacert: certificate,
      tokenFile: token,
      passwordFile: anything,
    }),
  ];
  if (problems.length > 0 || !etcd.cert || !etcd.key) return problems;
  const paired = new X509Certificate(readText(etcd.cert)).checkPrivateKey(
    createPrivateKey(readText(etcd.key)),
  );
  return paired ? [] : [{ path: ['etcd', 'key'], message: `${etcd.key} is not the key of ${etcd.cert}` }];
}

export function resolveWebFiles({ web }: Pick<Config, 'web'>, folder: string): Problem[] {
  return [
    ...resolveFiles(web.tls, ['web', 'tls'], folder, { cert: certificate, key: privateKey }),
    ...resolveFiles(web.basicAuth, ['web', 'basicAuth'], folder, { passwordFile: anything }),
    ...resolveFiles(web, ['web'], folder, { bearerTokenFile: anything }),
  ];
}
