import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import type { Credentials } from '../pki.ts';

const embedded = (path: string) => readFileSync(path).toString('base64');

/** A kubeconfig's `user`, with the certificate and key inside it. */
export const certificateUser = ({
  cert,
  key,
}: Pick<Credentials, 'cert' | 'key'>): Record<string, string> => ({
  'client-certificate-data': embedded(cert),
  'client-key-data': embedded(key),
});

export function kubeconfigText(server: string, ca: string, user: Record<string, string>): string {
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'lab', cluster: { server, 'certificate-authority-data': embedded(ca) } }],
    users: [{ name: 'lab', user }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  });
}
