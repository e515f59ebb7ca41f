import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { limitMemory } from '../hosts/cgroups.ts';
import type { ApiServer } from '../kubernetes/kube.ts';
import type { Lab } from '../lab.ts';
import type { NodeLab } from '../nodes/node-lab.ts';
import { StaticPod } from '../nodes/static-pod.ts';
import { program } from '../programs/find.ts';
import { waitFor } from '../wait.ts';
import type { Undo } from './undo.ts';

const path = '/api/v1/namespaces/default/configmaps';

export async function storeConfigMaps(lab: Lab, megabytes: number, via: ApiServer): Promise<void> {
  const value = randomBytes(375_000).toString('base64');
  for (let number = 0; number < megabytes * 2; number++) {
    const body = JSON.stringify({ metadata: { name: `large-${number}` }, data: { value } });
    await lab.kube.request(path, { method: 'POST', body, via, timeoutMs: 30_000 }).catch((error: unknown) => {
      if (!String(error).includes('AlreadyExists')) throw error;
    });
  }
}

function startLists(lab: Lab, via: ApiServer, clients: number): Undo {
  const kubectl = [program('kubectl'), `--kubeconfig=${lab.kube.kubeconfig}`, `--server=${via.url}`];
  const loop = ['timeout', '900', 'sh', '-c', 'while :; do "$@" >/dev/null; sleep 0.5; done', 'sh'];
  const readers = Array.from({ length: clients }, () =>
    lab.operator.spawn([...loop, ...kubectl, 'get', '--raw', path], { name: 'large-lists' }),
  );
  return async () => void (await Promise.all(readers.map((reader) => reader.kill())));
}

/** Keeps clients listing that many megabytes of ConfigMaps through one API server. The ConfigMaps outlast the undo. */
export async function largeLists(
  lab: Lab,
  via: ApiServer,
  { megabytes = 60, clients = 4 } = {},
): Promise<Undo> {
  await storeConfigMaps(lab, megabytes, via);
  return startLists(lab, via, clients);
}

function podOf({ daemon, host }: ApiServer): StaticPod {
  if (daemon instanceof StaticPod) return daemon;
  throw new Error(`The API server on ${host.name} is no static pod: use startNodeLab`);
}

/** Waits until the kubelet has brought the API server back, and has reported one more restart. */
async function restarted(lab: NodeLab, server: ApiServer, cause: () => Promise<void>): Promise<Undo> {
  const status = () => lab.containerStatus(server.host);
  const { restartCount } = await waitFor(status);
  await cause();
  await lab.kube.ready([server]);
  const counted = async () => {
    const now = await status();
    return now?.ready && now.restartCount > restartCount;
  };
  await waitFor(counted, { what: 'the restart to be reported', intervalMs: 250 });
  // What has happened cannot be undone.
  return async () => {};
}

/** Exit code 137 with the reason Error. The kubelet holds a second restart back for 10 s, and doubles that each time. */
export const crashedApiServer = (lab: NodeLab, server: ApiServer): Promise<Undo> =>
  restarted(lab, server, () => podOf(server).crash());

/** Lowers the running container's memory limit, and sends large LISTs until the kernel kills it. */
export function oomKilledApiServer(
  lab: NodeLab,
  server: ApiServer,
  { headroomMiB = 100 } = {},
): Promise<Undo> {
  const pod = podOf(server);
  return restarted(lab, server, async () => {
    await storeConfigMaps(lab, 60, server);
    const pid = await waitFor(() => pod.pid);
    const resident = Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024;
    // Not through the manifest: that would make a new pod, with no restarts.
    limitMemory(pid, resident + headroomMiB * 2 ** 20);
    const stop = startLists(lab, server, 6);
    await waitFor(() => pod.pid !== pid, { what: 'the OOM kill', intervalMs: 250 }).finally(stop);
  });
}
