import { keyOf } from '../../../core/causes.ts';
import { howOften } from '../../../core/format.ts';
import { groupBy } from '../../../core/group.ts';
import type { Detection, Rule } from '../../../core/rule.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import type { CapiError } from '../observations.ts';
import { refLabel, wordsOf } from './capi-objects.ts';
import { haltEvidence, quoteError } from './capi-quotes.ts';
import { stalledFinding } from './capi-stalled.ts';
import { isAbsence, isRefusal, refusedFinding, templateFinding } from './capi-template.ts';
import { bySubject, walk } from './capi-walk.ts';
import type { Halt, Walk } from './capi-walk.ts';

const maxFindings = 50;
const minRepeats = 3;

// Every controller logs these until the new cluster's API server answers.
const startUpNoise =
  /cluster is not reachable|cluster ?accessor|remote cluster|workload cluster|REST config|kubeconfig\W+not found/i;

function templateTrouble(halt: Halt): string | undefined {
  if (halt.layer !== 'creation') return undefined;
  const messages = [
    ...halt.errors.map(({ message }) => message),
    ...halt.conditions.map((found) => wordsOf([found])),
  ];
  return messages.find(isRefusal) ?? (halt.state === 'in-progress' ? undefined : messages.find(isAbsence));
}

function fromObjects({ halts, objects }: Walk): Detection[] {
  const broken = bySubject(halts.filter(templateTrouble), objects);
  const stalled = halts.filter((halt) => halt.state !== 'in-progress' && !templateTrouble(halt));
  return [
    ...[...broken].map(([subject, [halt]]) =>
      templateFinding(subject, templateTrouble(halt) ?? '', haltEvidence(halt, objects)),
    ),
    ...[...bySubject(stalled, objects)].map(([subject, group]) => stalledFinding(subject, group, objects)),
  ];
}

/** For a log or events that came without the objects that they speak of. */
function fromError(error: CapiError, limits: Thresholds): Detection[] {
  const { object, message, count, firstAt, lastAt, ended } = error;
  const subject = object ? refLabel(object) : 'Cluster API';
  const minutes = ((lastAt ?? 0) - (firstAt ?? 0)) / 60_000;
  const lasting = minutes >= (startUpNoise.test(message) ? limits.capiStallMinutes : limits.capiErrorMinutes);
  const evidence = [quoteError(error)];
  if (ended) return [];
  if (error.origin === 'kubectl') return [refusedFinding(subject, message, evidence)];
  if (isRefusal(message) || (lasting && isAbsence(message)))
    return [templateFinding(subject, message, evidence)];
  if (count < minRepeats || (!lasting && startUpNoise.test(message))) return [];
  return [
    {
      id: 'capi-reconcile-failing',
      subject,
      hosts: [],
      severity: lasting ? 'warning' : 'info',
      proof: 'unconfirmed',
      summary: `${subject} failed to reconcile ${howOften(count)} with the same error.`,
      evidence,
      next: 'Add the objects, to see what it holds up: `kubectl get clusters,machinedeployments,machinesets,machines -A -o yaml`.',
    },
  ];
}

export const capiRule: Rule = ({ evidence, limits, partial }) => {
  const walked = walk(evidence, limits);
  // Live, an object that is not on the list is done, whatever was logged about it.
  const unattached = partial ? walked.unattached.toSorted((a, b) => b.count - a.count) : [];
  const all = [...fromObjects(walked), ...unattached.flatMap((error) => fromError(error, limits))];
  return [...groupBy(all, keyOf).values()].map(([first]) => first).slice(0, maxFindings);
};
