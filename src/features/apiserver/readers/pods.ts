import { isIP } from 'node:net';
import type { Observation, Value } from '../../../core/observation.ts';
import { readPod } from '../../../parse/pod.ts';
import {
  cite,
  type KubeDocument,
  type Line,
  type Note,
  type Reader,
  type Sighting,
} from '../../../parse/reader.ts';
import { parseGoDuration } from '../../../parse/times.ts';
import { Latest } from '../../../parse/latest.ts';

type Restarts = Value<'apiserver-pod'>;

interface Pod extends Partial<Restarts> {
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
const row =
  /^(?:kube-system\s+)?(?:pod\/)?(?<name>\S+)\s+(?<ready>\d+)\/\d+\s+(?<status>[A-Za-z]\S*)\s+(?<restarts>\d+)\s+(?:\((?<ago>\S+) ago\)(?:\s+|$))?(?:(?<age>\d\w*|<\w+>)(?:\s+(?<address>\S+)(?<more>\s)?)?)?/;

function podNamed(name: string, source: string, runsOn?: string): Pod | null {
  const { program, hostName } = staticPod.exec(name)?.groups ?? {};
  // A StatefulSet's etcd-0 or an operator's pod is somebody else's etcd.
  const foreign = /^\d+$|^(?:operator|backup|defrag|guard)|-[a-z\d]{8,10}-[a-z\d]{5}$/.test(hostName ?? '');
  if (!program || (foreign && hostName !== runsOn)) return null;
  return { name, source, sighting: { runs: program === 'etcd' ? 'etcd' : 'apiserver', hostName } };
}

function fromRow(line: Line): Pod | null {
  const {
    name = '',
    ready,
    status,
    restarts,
    ago,
    age,
    address = '',
    more,
  } = row.exec(line.text.trim())?.groups ?? {};
  const pod = podNamed(name, cite(line));
  if (!pod || (!ago && !age)) return null;
  if (isIP(address) && (more ?? !line.cut)) pod.sighting.address = address;
  const failing = ready === '0' ? status : undefined;
  return {
    ...pod,
    restarts: Number(restarts),
    restartedAgoMs: parseGoDuration(ago ?? ''),
    lastReason: status === 'OOMKilled' ? status : null,
    failing,
  };
}

function fromObject(document: KubeDocument): Pod | null {
  const read = document.kind === 'Pod' ? readPod(document.object) : null;
  if (!read || (read.namespace ?? 'kube-system') !== 'kube-system') return null;
  const pod = podNamed(read.name, cite(document), read.node);
  if (!pod) return null;
  pod.sighting.address = read.hostIP;
  return { ...pod, ...read.runs, failing: read.ready === false ? (read.stopped ?? 'not ready') : undefined };
}

/** One line of `kubectl describe pod`, inside the API server's container. */
function describe(pod: Pod, section: string, key: string, value: string): void {
  const at = / [+-]\d{4}$/.test(value) && Date.parse(value) > 0 ? Date.parse(value) : null;
  const isEnd = section === 'Terminated';
  if (key === 'Restart Count' && /^\d+$/.test(value)) pod.restarts = Number(value);
  else if (key === 'Ready') pod.failing = value === 'False' ? (pod.failing ?? 'not ready') : undefined;
  else if (key === 'Started' && section === 'Running') pod.startedAt = at;
  else if (key === 'Reason' && section === 'Waiting') pod.failing = value;
  else if (key === 'Reason' && isEnd) pod.lastReason ??= value;
  else if (key === 'Exit Code' && isEnd && /^\d+$/.test(value)) pod.lastExitCode ??= Number(value);
  else if (key === 'Finished' && isEnd) pod.lastRestartAt ??= at;
}

/** Ages count from the logs' last line. A restart long after it is recent only if it is so by the clock. */
function dated(at: number | null, now: number, clock: number): number | null {
  return at !== null && at > now + hour && at < clock - hour ? null : at;
}

export const podsReader: Reader = {
  understands: "kubectl get and describe for the API servers' pods",
  start: (clock) => {
    const pods = new Latest<Pod>();
    const notes: Note[] = [];
    let described: { pod: Pod; first: Line; inside: boolean; section: string } | null = null;

    /** A table and a description of one pod add up. */
    function keep(pod: Pod | null): string | undefined {
      if (!pod) return undefined;
      const known = pods.get(pod.name);
      pod.sighting.address ??= known?.sighting.address;
      pod.restartedAgoMs ??= known?.restartedAgoMs;
      if (pod.restartedAgoMs !== undefined && known) {
        pod.lastReason ??= known.lastReason;
        pod.lastExitCode ??= known.lastExitCode;
      }
      pods.set(pod.name, pod);
      return 'control plane pods';
    }

    function describeLine(line: Line): string | undefined {
      const {
        indent = '',
        key = '',
        value = '',
      } = /^(?<indent> {0,12})(?<key>[\w -]{1,40}):(?:\s+(?<value>.*))?$/.exec(line.text)?.groups ?? {};
      if (key === 'Name' && indent.length < 5 && !line.cut) {
        const pod = podNamed(value, cite(line));
        described = pod && { pod, first: line, inside: false, section: '' };
        return keep(pod);
      }
      if (described?.first.block !== line.block || key === '' || line.cut) return undefined;
      if (key === 'Node' && isIP(value.split('/')[1] ?? ''))
        described.pod.sighting.address = value.split('/')[1];
      // A container's name is the one key in small letters that has no value.
      if (value === '' && /^[a-z]|^Conditions$/.test(key)) described.inside = key === 'kube-apiserver';
      if (key.endsWith('State')) described.section = value;
      if (described.inside) describe(described.pod, described.section, key, value);
      return 'control plane pods';
    }

    return {
      line: (line) =>
        (/^\s*(?:kube-|etcd-|pod\/)/.test(line.text) ? keep(fromRow(line)) : undefined) ?? describeLine(line),
      document: (document) => keep(fromObject(document)),
      sightings: () => pods.all().map(({ sighting }) => sighting),
      notes: () => notes,
      finish: ({ now, subjects }) =>
        pods.all().flatMap((pod): Observation[] => {
          const { name, restarts, restartedAgoMs: ago, failing, sighting, source } = pod;
          if (sighting.runs === 'etcd' && /^(?:CrashLoopBackOff|Error|OOMKilled)$/.test(failing ?? '')) {
            const missing = { reason: 'refused', detail: `its pod's status is ${failing ?? ''}` } as const;
            return [
              {
                kind: 'etcd-status',
                subject: subjects.member(sighting),
                from: now,
                to: now,
                source,
                missing,
              },
            ];
          }
          if (sighting.runs !== 'apiserver' || restarts === undefined) return [];
          if (typeof ago === 'number' && now !== clock && notes.length === 0) {
            const text = "the pods' ages are counted back from the last line of the logs";
            notes.push({ file: source.replace(/:\d+$/, ''), text });
          }
          const stamp = { subject: subjects.apiServer(sighting), from: now, to: now, source };
          const lastRestartAt =
            typeof ago === 'number' ? Math.max(0, now - ago) : dated(pod.lastRestartAt ?? null, now, clock);
          const value = {
            name,
            restarts,
            lastRestartAt,
            startedAt: pod.startedAt ?? null,
            lastReason: pod.lastReason ?? null,
            lastExitCode: pod.lastExitCode ?? null,
          };
          const unready: Observation[] = failing
            ? [{ ...stamp, kind: 'apiserver-ready', value: { ready: false, failing: [failing] } }]
            : [];
          return [{ ...stamp, kind: 'apiserver-pod', value }, ...unready];
        }),
    };
  },
};
