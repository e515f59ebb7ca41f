import type { FindingId } from '../../core/rule.ts';

/** What a cluster is made of, and the tools that set it up. `k3s` is RKE2 too, and `runtime` is containerd or CRI-O. */
export const anyProgram = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'runtime',
  'k3s',
  'kubectl',
  'kubeadm',
  'minikube',
  'systemd',
  'kernel',
  'talos',
] as const;
export type Program = (typeof anyProgram)[number];

export function isInstaller(program: Program | undefined): boolean {
  return program === 'kubeadm' || program === 'minikube';
}

/** They call the API, and repeat the errors that it answers with. An API server calls itself too. */
export const apiClients: readonly Program[] = [
  'kubectl',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'kubeadm',
  'minikube',
];

/**
 * How much a message proves.
 * - `critical`: a fault that stops the cluster.
 * - `cause`: a fault that does harm.
 * - `suspect`: a likely fault.
 * - `symptom`: a sign of some other fault.
 * - `hint`: a symptom that says so little that it is only a note beside any of the above.
 * - `note`: no harm by itself.
 */
export type Weight = 'critical' | 'cause' | 'suspect' | 'symptom' | 'hint' | 'note';

/** A known message. With neither `finding` nor `shows` it is harmless. */
export interface LogPattern {
  name: string;
  /** It applies to the lines of these programs, and to lines whose program is not known. */
  from: readonly Program[];
  /** A line must hold one phrase of `says`, one of `and`, and none of `unless`, in any letter case. */
  says: readonly string[];
  and?: readonly string[];
  unless?: readonly string[];
  /** For what phrases cannot tell. Its named groups are captures too. */
  matches?: RegExp | ((text: string) => boolean);
  /** Named groups; the first to give a name wins. Each `subject` or `group` is counted apart; `took` and `ms` are durations. */
  captures?: readonly RegExp[];
  /** A step in the life of its program. Without a line that shows `health`, a log is never OK. */
  shows?: 'start' | 'health' | 'stop' | undefined;
  /** What it is evidence of. */
  finding?: FindingId;
  /** With a weight it raises the finding. Without one, the finding's rule weighs the lines itself. */
  weight?: Weight;
  /** Fewer lines in a burst are only a note, if they ended or the log also shows health. */
  atLeast?: number;
  /** A healthy program logs it too, so fewer lines than `atLeast` never count. */
  routine?: true;
  /** Healthy servers log some of these, so it counts only from this share of its own lines and that pattern's. */
  share?: { of: string; least: number };
  /** From kubectl, it is over once a later kubectl command of the same transcript has printed a table. */
  untilAnswered?: true;
  /** It counts only with one of these patterns in the same minutes, and is confirmed by all. */
  alongside?: readonly string[];
  /** It repeats while the trouble lasts, so a log that goes on for this long without it shows the end. */
  quietSeconds?: number;
  /** Patterns whose later line shows the end. A later run that serves always does. */
  endedBy?: readonly string[];
  /** `{name}` is a capture, or `who`, `program`, `host`, `source` or `times`. A part in square brackets is left out if it lacks one.
   * `{name:}` must be there but is not shown, and `goesOn` is there unless the trouble is over or slight. */
  summary?: string;
  next?: string;
}

export function loggedBy(
  from: readonly Program[],
  patterns: readonly (Omit<LogPattern, 'from'> & Partial<LogPattern>)[],
): LogPattern[] {
  return patterns.map((pattern) => ({ from, ...pattern }));
}

export const whoStopped =
  "If nobody meant to stop it, add the kubelet's log: a failed probe does this, and so does a cgroup driver that differs from the runtime's.";
