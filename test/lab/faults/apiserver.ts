import { randomBytes } from 'node:crypto';
import type { ApiServer } from '../kubernetes/kube.ts';
import type { Lab } from '../lab.ts';
import { program } from '../programs/find.ts';
import type { Undo } from './undo.ts';

const path = '/api/v1/namespaces/default/configmaps';

async function storeConfigMaps(lab: Lab, megabytes: number, via: ApiServer): Promise<void> {
  const value = randomBytes(375_000).toString('base64');
  for (let number = 0; number < megabytes * 2; number++) {
    const body = JSON.stringify({ metadata: { name: `large-${number}` }, data: { value } });
    await lab.kube.request(path, { method: 'POST', body, via, timeoutMs: 30_000 }).catch((error: unknown) => {
      if (!String(error).includes('AlreadyExists')) throw error;
    });
  }
}

/** Keeps clients listing that many megabytes of ConfigMaps through one API server. The ConfigMaps outlast the undo. */
export async function largeLists(
  lab: Lab,
  via: ApiServer,
  { megabytes = 60, clients = 4 } = {},
): Promise<Undo> {
  await storeConfigMaps(lab, megabytes, via);
  const kubectl = [program('kubectl'), `--kubeconfig=${lab.kube.kubeconfig}`, `--server=${via.url}`];
  const loop = ['timeout', '900', 'sh', '-c', 'while :; do "$@" >/dev/null; sleep 0.5; done', 'sh'];
  const readers = Array.from({ length: clients }, () =>
    lab.operator.spawn([...loop, ...kubectl, 'get', '--raw', path], { name: 'large-lists' }),
  );
  return async () => void (await Promise.all(readers.map((reader) => reader.kill())));
}
