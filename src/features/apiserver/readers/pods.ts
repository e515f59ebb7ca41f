import { isIP } from 'node:net';
import type { Observation, Value } from '../../../core/observation.ts';
import { readPod } from '../../../parse/pod.ts';
import { systemNamespace } from '../../../parse/pod-log.ts';
import { readPodRow } from '../../../parse/pod-row.ts';
import { cite } from '../../../parse/reader.ts';
import type {
  Block,
  Claim,
  Ending,
  KubeDocument,
  Line,
  Note,
  Reader,
  Sighting,
} from '../../../parse/reader.ts';
import { Latest } from '../../../parse/latest.ts';

interface Pod extends Partial<Value<'apiserver-pod'>> {
  name: string;
  source: string;
  sighting: Sighting;
  /** A table gives ages, not times. */
  restartedAgoMs?: number | null;
  /** Why it is not ready. Being listed as ready proves nothing: a pod on a lost node still is. */
  failing?: string | undefined;
}

const hour = 3_600_000;
const staticPod = /^(?<program>kube-apiserver|etcd)-(?<hostName>[a-z\d][a-z\d.-]*)$/;
const field = /^(?<indent> {0,12})(?<key>[\w -]{1,40}):(?:\s+(?<value>.*))?$/;
const crashingAddOn =
  /^\s*(?:kube-system\s+)?(?<name>(?:coredns|kube-(?:dns|proxy|flannel)|calico|cilium|metrics-server)[a-z\d-]*)\s+\d+\/\d+\s+CrashLoopBackOff\s/;
const claim = 'control plane pods';

function podNamed(name: string, source: string, runsOn?: string): Pod | null {
  const { program, hostName } = staticPod.exec(name)?.groups ?? {};
  // A StatefulSet's etcd-0 or an operator's pod is somebody else's etcd.
  const foreign = /^\d+$|^(?:operator|backup|defrag|guard)|-[a-z\d]{8,10}-[a-z\d]{5}$/.test(hostName ?? '');
  if (!program || (foreign && hostName !== runsOn)) return null;
  return { name, source, sighting: { runs: program === 'etcd' ? 'etcd' : 'apiserver', hostName } };
}

function fromRow(line: Line): Pod | null {
  const row = readPodRow(line);
  const pod = row && podNamed(row.name, cite(line));
  if (!pod) return null;
  const { ready, status, restarts, restartedAgoMs } = row;
  pod.sighting.address = row.address;
  const lastReason = status === 'OOMKilled' ? status : null;
  return { ...pod, restarts, restartedAgoMs, lastReason, failing: ready ? undefined : status };
}

function fromObject(document: KubeDocument): Pod | null {
  const read = document.kind === 'Pod' ? readPod(document.object) : null;
  if (!read || !systemNamespace.test(read.namespace ?? 'kube-system')) return null;
  const pod = podNamed(read.name, cite(document), read.node);
  if (!pod) return null;
  pod.sighting.address = read.hostIP;
  return { ...pod, ...read.runs, failing: read.ready === false ? (read.stopped ?? 'not ready') : undefined };
}

/** The place in the output of `kubectl describe pod`. */
interface Description {
  pod: Pod;
  block: Block;
  inApiServer: boolean;
  /** Of the container: `Running`, `Waiting` or `Terminated`. */
  state: string;
}

const countOf = (value: string): number | undefined => (/^\d+$/.test(value) ? Number(value) : undefined);
const timeOf = (value: string): number | null =>
  / [+-]\d{4}$/.test(value) && Date.parse(value) > 0 ? Date.parse(value) : null;

/** The fields of the API server's container, some of them only under one state. The latest end comes first. */
const containerFields = new Map<string, (value: string, pod: Pod) => Partial<Pod>>([
  ['Restart Count', (value, pod) => ({ restarts: countOf(value) ?? pod.restarts })],
  ['Ready', (value, pod) => ({ failing: value === 'False' ? (pod.failing ?? 'not ready') : undefined })],
  ['Running/Started', (value) => ({ startedAt: timeOf(value) })],
  ['Waiting/Reason', (value) => ({ failing: value })],
  ['Terminated/Reason', (value, pod) => ({ lastReason: pod.lastReason ?? value })],
  ['Terminated/Exit Code', (value, pod) => ({ lastExitCode: pod.lastExitCode ?? countOf(value) })],
  ['Terminated/Finished', (value, pod) => ({ lastRestartAt: pod.lastRestartAt ?? timeOf(value) })],
]);

function readField(description: Description, key: string, value: string): void {
  const { pod } = description;
  const [, address = ''] = value.split('/');
  if (key === 'Node' && isIP(address)) pod.sighting.address = address;
  // A container's name is the one key in small letters that has no value.
  if (value === '' && /^[a-z]|^Conditions$/.test(key)) description.inApiServer = key === 'kube-apiserver';
  if (key.endsWith('State')) description.state = value;
  const read = containerFields.get(key) ?? containerFields.get(`${description.state}/${key}`);
  if (read && description.inApiServer) Object.assign(pod, read(value, pod));
}

/** Ages count from the logs' last line. A restart long after that line counts only if it is recent by the clock. */
function restartTime(
  { restartedAgoMs, lastRestartAt: at = null }: Pod,
  now: number,
  clock: number,
): number | null {
  if (typeof restartedAgoMs === 'number') return Math.max(0, now - restartedAgoMs);
  return at !== null && at > now + hour && at < clock - hour ? null : at;
}

/** An etcd that runs and is not ready counts only beside an API server: elsewhere it may be somebody else's. */
function etcdFault({ failing = '', sighting }: Pod, pods: Latest<Pod>): string | undefined {
  if (['CrashLoopBackOff', 'Error', 'OOMKilled'].includes(failing)) return `its pod's status is ${failing}`;
  const isOnMaster = pods.get(`kube-apiserver-${sighting.hostName ?? ''}`) !== undefined;
  return isOnMaster && ['Running', 'not ready'].includes(failing)
    ? 'its pod runs but is not ready'
    : undefined;
}

function observationsOf(
  pod: Pod,
  pods: Latest<Pod>,
  { now, subjects }: Ending,
  clock: number,
): Observation[] {
  const { name, restarts, failing = '', sighting, source } = pod;
  const stamp = { from: now, to: now, source };
  if (sighting.runs === 'etcd') {
    const detail = etcdFault(pod, pods);
    if (!detail) return [];
    const missing = { reason: 'refused', detail } as const;
    return [{ ...stamp, kind: 'etcd-status', subject: subjects.member(sighting), missing }];
  }
  if (restarts === undefined) return [];
  const subject = subjects.apiServer(sighting);
  const { startedAt = null, lastReason = null, lastExitCode = null } = pod;
  const lastRestartAt = restartTime(pod, now, clock);
  const value = { name, restarts, lastRestartAt, startedAt, lastReason, lastExitCode };
  const found: Observation[] = [{ ...stamp, kind: 'apiserver-pod', subject, value }];
  if (failing)
    found.push({ ...stamp, kind: 'apiserver-ready', subject, value: { ready: false, failing: [failing] } });
  return found;
}

export const podsReader: Reader = {
  understands: "kubectl get and describe for the API servers' pods",
  start: (clock) => {
    const pods = new Latest<Pod>();
    let description: Description | null = null;
    let end = clock;
    const addOns = new Latest<Note>();

    /** Add-ons never set the status, but nobody should overlook one that crashes. */
    function noteAddOn({ text, block }: Line): Claim {
      const name = crashingAddOn.exec(text)?.groups?.name;
      if (name === undefined) return undefined;
      const note = `the add-on pod ${name} is in CrashLoopBackOff. It does not set the status; read its log with \`kubectl logs --previous\``;
      addOns.set(name.replace(/(?:-[a-z\d]{8,10})?-[a-z\d]{5}$/, ''), { file: block.file, text: note });
      return claim;
    }

    /** A table and a description of one pod add up. */
    function keep(pod: Pod | null): Claim {
      if (!pod) return undefined;
      const known = pods.get(pod.name);
      pod.sighting.address ??= known?.sighting.address;
      pod.restartedAgoMs ??= known?.restartedAgoMs;
      if (pod.restartedAgoMs !== undefined && known) {
        pod.lastReason ??= known.lastReason;
        pod.lastExitCode ??= known.lastExitCode;
      }
      pods.set(pod.name, pod);
      return claim;
    }

    function describeLine(line: Line): Claim {
      const { indent = '', key, value = '' } = field.exec(line.text)?.groups ?? {};
      if (key === undefined || line.cut) return undefined;
      if (key === 'Name' && indent.length < 5) {
        const pod = podNamed(value, cite(line));
        description = pod && { pod, block: line.block, inApiServer: false, state: '' };
        return keep(pod);
      }
      if (description?.block !== line.block) return undefined;
      readField(description, key, value);
      return claim;
    }

    return {
      line: (line) => keep(fromRow(line)) ?? noteAddOn(line) ?? describeLine(line),
      document: (document) => keep(fromObject(document)),
      sightings: () => pods.all().map(({ sighting }) => sighting),
      finish: (ending) => {
        end = ending.now;
        return pods.all().flatMap((pod) => observationsOf(pod, pods, ending, clock));
      },
      notes: () => {
        const aged = pods
          .all()
          .find((it) => it.sighting.runs === 'apiserver' && typeof it.restartedAgoMs === 'number');
        const text = "the pods' ages are counted back from the last line of the logs";
        const ages = aged && end !== clock ? [{ file: aged.source.replace(/:\d+$/, ''), text }] : [];
        return [...ages, ...addOns.all()];
      },
    };
  },
};
