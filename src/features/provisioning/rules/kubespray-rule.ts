import type { Value } from '../../../core/observation.ts';
import type { KubesprayFailure, KubesprayRun } from '../observations.ts';
import { cited, list, plural } from '../../../core/format.ts';
import { groupBy } from '../../../core/group.ts';
import type { Evidence } from '../../../core/evidence.ts';
import type { Detection, Rule } from '../../../core/rule.ts';
import { isBeforeCni, isReadyWait, nextStep, stageEvidence, stageName } from './kubespray-advice.ts';
import { some } from './words.ts';

const maxListed = 20;
const getTheRest = 'Give the log up to its PLAY RECAP, or check whether the run is still going.';
const resetAdvice =
  'If the cluster has never worked, run reset.yml and then cluster.yml. ' +
  'reset.yml destroys the cluster and its etcd data: never run it on one that holds anything.';

export type KubesprayLog = Value<'kubespray-log'> & { file: string };

export function kubesprayLogs(evidence: Evidence, peer?: 'baseline'): KubesprayLog[] {
  const found = evidence.each('kubespray-log').filter((item) => item.peer === peer);
  return found.flatMap(({ subject, value }) => (value ? { ...value, file: subject } : []));
}

export function runName({ playbook, checkMode }: KubesprayRun): string {
  const kind = checkMode ? 'dry run' : 'run';
  if (playbook === null) return `Ansible ${kind}`;
  return playbook === 'cluster' ? `kubespray ${kind}` : `kubespray ${playbook} ${kind}`;
}

function quote({ task, host, unreachable, message, cite }: KubesprayFailure): string {
  const what = `${host} ${unreachable ? 'was unreachable' : 'failed'}${task ? ` in "${task}"` : ''}`;
  return cited(message === null ? what : `${what}: ${message}`, cite);
}

function earlierRun({ verdict, stage, cite }: KubesprayLog['earlier'][number]): string {
  const outcome = `The run before it in this log ${verdict === 'unknown' ? 'has no recap' : verdict}`;
  return cited(stage ? `${outcome} at the stage ${stageName(stage)}` : outcome, cite);
}

/** Other failures in the log, which a reader might take for the one that ended the run. */
function otherFailures({ run, earlier }: KubesprayLog): string[] {
  const ignored = run.ignored.map(({ task, cite }) => cited(`"${task}"`, cite));
  return [
    ...run.rescued.slice(-2).map((failure) => `Rescued, so not the verdict: ${quote(failure)}`),
    ...(ignored.length > 0 ? [`Ignored, so not the verdict: ${list(some(ignored, 3))}`] : []),
    ...earlier.slice(-1).map(earlierRun),
  ];
}

function failed(log: KubesprayLog): Detection {
  const { run } = log;
  const [first] = run.failures;
  const hosts = run.recap.filter((row) => row.failed).map(({ host }) => host);
  const recap = cited(`The last recap has failures on ${list(some(hosts, 5))}`, run.cite);
  const base = {
    id: 'kubespray-failed',
    subject: first?.host ?? hosts[0] ?? log.file,
    severity: 'critical',
    hosts,
  } as const;
  if (!first) {
    return {
      ...base,
      proof: 'indirect',
      summary: `The ${runName(run)} failed on ${list(some(hosts, 3))}, in a task that this log does not show.`,
      evidence: [recap, ...otherFailures(log)],
      next: 'Give the whole log: the failed task comes before the recap.',
    };
  }
  const alike = run.failures.filter(({ task }) => task === first.task).map(({ host }) => host);
  const distinct = [...groupBy(run.failures, ({ task, message }) => `${task}\0${message ?? ''}`).values()];
  const outcome = `The ${runName(run)} ${first.unreachable ? 'could not reach' : 'failed on'} ${list(some(alike, 3))}`;
  return {
    ...base,
    proof: 'confirmed',
    summary: first.task ? `${outcome} in "${first.task}".` : `${outcome}.`,
    evidence: [
      ...distinct.slice(0, 5).map(([failure]) => quote(failure)),
      recap,
      stageEvidence(run, first.stage),
      ...otherFailures(log),
    ],
    next: nextStep(run, first),
  };
}

function unfinished(log: KubesprayLog): Detection {
  const { run } = log;
  const [last] = run.failures;
  return {
    id: 'kubespray-unfinished',
    subject: log.file,
    hosts: [],
    severity: 'info',
    proof: last ? 'unconfirmed' : 'no-effect',
    summary: `The result of the ${runName(run)} is unknown: ${log.file} ends without a whole PLAY RECAP.`,
    evidence: [
      run.lastTask?.task
        ? cited(`The last task is "${run.lastTask.task}"`, run.lastTask.cite)
        : cited('The log ends here', run.cite),
      ...run.failures
        .slice(0, 3)
        .map((failure) => `It may yet have been ignored or rescued, but ${quote(failure)}`),
      stageEvidence(run, run.stage),
      ...otherFailures(log),
    ],
    next: last ? `${getTheRest} If that failure ended it: ${nextStep(run, last)}` : getTheRest,
  };
}

/** reset.yml destroys a cluster, so this is a cause only when the task's own result shows that there is no CNI. */
function halfBuilt({ run, earlier }: KubesprayLog): Detection[] {
  const wait = run.failures.find(({ task }) => isReadyWait(task));
  if (!wait || run.playbook !== 'cluster' || ![null, 'no-cni'].includes(wait.signature)) return [];
  const built = earlier.some(({ verdict, stage }) => verdict === 'succeeded' && stage === 'resolv-conf');
  const sure = wait.signature === 'no-cni' && !built;
  const before = earlier.find(({ verdict, stage }) => verdict !== 'succeeded' && isBeforeCni(stage));
  return [
    {
      id: 'kubespray-half-built',
      subject: wait.host,
      severity: run.verdict === 'failed' ? 'critical' : 'info',
      proof: sure && run.verdict === 'failed' ? 'confirmed' : 'unconfirmed',
      hosts: [wait.host],
      summary: `The cluster ${sure ? 'is' : 'may be'} half built: kubeadm has run, and a rerun waits for Ready nodes before it installs the CNI.`,
      evidence: [
        quote(wait),
        wait.signature
          ? 'Its result shows every control plane node NotReady with NetworkPluginNotReady'
          : 'The log does not show why the nodes are not Ready',
        before?.stage && cited(`An earlier run stopped at the stage ${stageName(before.stage)}`, before.cite),
        built && 'An earlier run in this log completed, so the cluster may hold data',
      ],
      next: sure
        ? `Rerunning will not fix it. ${resetAdvice}`
        : `Check with \`kubectl describe nodes\` that the CNI is what is missing. ${resetAdvice}`,
    },
  ];
}

/** A second run still changes some tasks every time, so only those that the baseline did not change matter. */
function newChanges({ run, file }: KubesprayLog, baseline: KubesprayLog): Detection[] {
  const usual = new Set(baseline.run.changed.map(({ task }) => task));
  const fresh = run.changed.filter(({ task }) => !usual.has(task) && !task.endsWith('…'));
  if (fresh.length === 0) return [];
  const whole = baseline.run.verdict === 'succeeded';
  return [
    {
      id: 'kubespray-new-changes',
      subject: file,
      hosts: [],
      severity: whole ? 'warning' : 'info',
      proof: whole ? 'indirect' : 'unconfirmed',
      summary: `The ${runName(run)} changed ${plural(fresh.length, 'task')} that the baseline did not, of ${run.changed.length} in all.`,
      evidence: [
        ...some(
          fresh.map(({ task, hosts, cite }) => cited(`"${task}" on ${plural(hosts, 'host')}`, cite)),
          maxListed,
        ),
        !whole &&
          cited(
            'The baseline is not a whole, successful run, so tasks that it never reached look new',
            baseline.run.cite,
          ),
      ],
      next: 'Find what differs: the inventory, the kubespray version, or a change made by hand that this run has undone.',
    },
  ];
}

function resultFindings(log: KubesprayLog): Detection[] {
  const [cause] = halfBuilt(log);
  if (log.run.verdict === 'succeeded') return cause ? [cause] : [];
  const result = log.run.verdict === 'failed' ? failed(log) : unfinished(log);
  if (!cause) return [result];
  return [
    cause,
    { ...result, proof: result.proof === 'confirmed' ? 'indirect' : result.proof, next: cause.next },
  ];
}

export const kubesprayRule: Rule = ({ evidence }) => {
  const [baseline] = kubesprayLogs(evidence, 'baseline');
  const logs = kubesprayLogs(evidence);
  return logs.flatMap((log) => {
    const detections = [...resultFindings(log), ...(baseline ? newChanges(log, baseline) : [])];
    // Two logs may fail on one host.
    return detections.map((detection) =>
      logs.length > 1 && detection.subject !== log.file
        ? { ...detection, subject: `${detection.subject} in ${log.file}` }
        : detection,
    );
  });
};
