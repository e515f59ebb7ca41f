import type { FindingType } from '../../core/rule.ts';
import { findingTypes } from '../../features/features.ts';
import { playbookIds } from '../report/playbooks.ts';

/** Something that people see, and the playbooks to try for it. */
export interface Group {
  title: string;
  /** Other words for it, which a search knows. */
  words: string;
  ids: string[];
}

const symptoms = {
  slow: ['kubectl is slow', 'api latency sluggish lag delay'],
  failing: ['kubectl fails or hangs', 'api down outage error timeout refused unavailable'],
  writes: [
    'Writes are refused, or etcd fills up',
    'cannot create apply update read-only full space size growing',
  ],
  restarts: ['etcd or an API server restarts, or does not start', 'crash crashloopbackoff loop exit panic'],
  pods: ['Pods stay Pending, or are not replaced', 'scheduled stuck rollout deployment'],
  nodes: ['A node is not Ready', 'notready worker kubelet'],
  certificates: ['Certificate errors', 'x509 tls ssl cert'],
  provisioning: ['A new cluster or machine does not come up', 'install provisioning ansible capi'],
  logs: ['An unknown error in a log', ''],
  blind: ['planeprobe cannot see the cluster', 'unknown access ssh'],
  risks: ['Nothing is broken yet', 'warning risk'],
  other: ['Working by hand', 'how backup'],
} as const;
type Symptom = keyof typeof symptoms;

/** Where a finding's declaration does not tell what people see. */
const byName: [RegExp, Symptom][] = [
  [/^etcd-(?:alarm|quota|filled|not-compacting|fragmented)|^master-disk-full|^webhook-failing/, 'writes'],
  [/^controller-|^workload-/, 'pods'],
  [/-(?:restarting|oom-killed|start-failed|corrupt|id-mismatch|membership-wrong)$|^service-/, 'restarts'],
  [/^certificate-/, 'certificates'],
  [/^log-/, 'logs'],
  [/^(?:plane)?probe-|^(?:etcd|cluster)-unreachable/, 'blind'],
  [/^apiservice-/, 'failing'],
];

function symptomOf(id: string): Symptom {
  const named = byName.find(([pattern]) => pattern.test(id));
  const type: FindingType | undefined = findingTypes[id];
  if (named || !type) return named?.[1] ?? 'other';
  if (type.area && type.area !== 'control-plane') return type.area;
  return ({ outage: 'failing', latency: 'slow', load: 'slow', risk: 'risks' } as const)[type.impact];
}

/** Every playbook, once. */
export function playbookGroups(): Group[] {
  return Object.entries(symptoms).map(([symptom, [title, words]]) => ({
    title,
    words,
    ids: playbookIds().filter((id) => symptomOf(id) === symptom),
  }));
}
