import { randomBytes } from 'node:crypto';
import { sumMetric } from '../http.ts';
import type { Lab } from '../lab.ts';
import { waitFor } from '../wait.ts';

/**
 * Stores that many megabytes in a few large Secrets, beside more numerous ServiceAccounts, and waits until the first
 * API server counts them: by default for up to two minutes. It has no undo, since the file would not shrink.
 */
export async function filledBySecrets(lab: Lab, megabytes: number): Promise<void> {
  const create = (resource: string, fields = {}) =>
    lab.kube.request(`/api/v1/namespaces/default/${resource}`, {
      method: 'POST',
      body: JSON.stringify({ metadata: { generateName: 'filler-' }, ...fields }),
      timeoutMs: 30_000,
    });
  const data = { value: randomBytes(500_000).toString('base64') };
  await Promise.all(Array.from({ length: megabytes * 2 + 100 }, () => create('serviceaccounts')));
  for (let number = 0; number < megabytes * 2; number++) await create('secrets', { data });
  const counted = async () => {
    const page = await lab.kube.request('/metrics', { timeoutMs: 30_000 });
    const stored = (resource: string) =>
      sumMetric(page, 'apiserver_storage_objects', `resource="${resource}"`);
    return stored('secrets') >= megabytes * 2 && stored('serviceaccounts') >= megabytes * 2 + 100;
  };
  await waitFor(counted, {
    what: 'the API server to count its objects',
    timeoutMs: 180_000,
    intervalMs: 1000,
  });
}
