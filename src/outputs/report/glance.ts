import { isClearing, namesCause } from '../../core/causes.ts';
import { questions } from '../../core/clue.ts';
import type { Clue } from '../../core/clue.ts';
import { isBad, way } from '../../core/health.ts';
import { statusOrder } from '../../core/report.ts';
import type { ClusterReport, Finding, Status, Suspect } from '../../core/report.ts';
import { suspectTypes } from '../../features/features.ts';
import { shareHost } from '../../core/graph.ts';
import { suspectStates } from '../../core/words.ts';
import { findingName, some } from './names.ts';
import type { Tone } from '../../core/words.ts';

/** One line of the first screen. */
export interface Answer {
  label: string;
  text: string;
  tone: Tone;
  /** The finding that it sums up. */
  finding?: Finding;
}

const shownCauses = 2;

/** Is it slow, why, and what is it not. */
export function answers(cluster: ClusterReport): Answer[] {
  const states = ['ruled-out', 'inconclusive', 'not-measured'] as const;
  return [
    ...slowness(cluster),
    ...causes(cluster),
    ...clearing(cluster),
    ...states.flatMap((state) => inState(cluster, state)),
  ];
}

export function nextStep(cluster: ClusterReport): string {
  const [lead] = cluster.findings;
  if (lead && isClearing(lead) && lead.severity !== 'info')
    return 'Change nothing yet. The fault is no longer seen, and clears in a few rounds unless it comes back.';
  // The headline of a healthy cluster does not tell of its notes.
  if (lead?.severity === 'info' && cluster.status === 'ok')
    return `Nothing urgent. ${lead.summary} ${lead.next}`;
  if (lead) return lead.next;
  if (cluster.status !== 'ok') return 'There is too little to judge by. See what was not measured.';
  return cluster.origin === 'files' ? 'Nothing in these files calls for action.' : 'Nothing to do.';
}

export function worstFirst<T extends { name: string; status: Status }>(clusters: readonly T[]): T[] {
  const rank = (item: T): number => statusOrder.indexOf(item.status);
  return clusters.toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}

function slowness({ slow, slowThrough, origin, suspects, outcomes, inputs = [] }: ClusterReport): Answer[] {
  const label = origin === 'live' ? 'Slow now' : 'Slow';
  if (slow === null) return suspects.length > 0 ? [{ label, text: 'Not measured', tone: 'unknown' }] : [];
  // A green "No" would be a strange answer while something fails.
  if (!slow && outcomes.some(isBad)) return [{ label, text: 'No, but failing', tone: 'warning' }];
  if (!slow) return [{ label, text: 'No', tone: 'ok' }];
  // What names no host goes by its file.
  const way = slowThrough.every((name) => inputs.some(({ file }) => file.endsWith(name))) ? 'in' : 'through';
  return [
    { label, text: slowThrough.length > 0 ? `Yes, ${way} ${some(slowThrough)}` : 'Yes', tone: 'warning' },
  ];
}

function causes({ findings, outcomes, name }: ClusterReport): Answer[] {
  const blamed = findings.filter((it) => namesCause(it) && it.severity !== 'info' && !isClearing(it));
  const [lead] = findings;
  const isExplained = lead !== undefined && (blamed.includes(lead) || isClearing(lead));
  const notFound: Answer[] =
    outcomes.some(isBad) && !isExplained ? [{ label: 'Cause', text: 'Not found', tone: 'unknown' }] : [];
  const alike = (a: Finding, b: Finding): boolean => a.id === b.id && a.role === b.role;
  const shown: Finding[] = [];
  for (const finding of blamed) {
    if (shown.length < shownCauses && !shown.some((other) => alike(finding, other))) shown.push(finding);
  }
  const found = shown.map((finding): Answer => {
    const role = finding.role === 'cause' ? 'Cause' : 'Suspected';
    const subjects = blamed.filter((other) => alike(finding, other)).map(({ subject }) => subject);
    return {
      label: notFound.length > 0 ? 'Also' : role,
      text: findingName(finding, subjects, name),
      tone: finding.severity,
      finding,
    };
  });
  return [...notFound, ...found];
}

/** For a question that has no clue. Each hop waits for the next, so the time goes to the last that is slow. */
function plainAnswer(question: Clue['question'], { outcomes, slow }: ClusterReport): Omit<Answer, 'label'> {
  const slowHops = way.flatMap(
    (hop) => outcomes.find(({ part, state }) => part === hop && state === 'slow') ?? [],
  );
  const deepest = slowHops.at(-1);
  if (question === 'time' && deepest) return { text: deepest.detail, tone: 'info' };
  if (question === 'time' && slow === false) return { text: 'Nothing is slow', tone: 'info' };
  return { text: 'Nothing found', tone: 'unknown' };
}

/** The best answer to each question. While users suffer and no rule is sure why, a question with no clue says so. */
export function clueAnswers(cluster: ClusterReport): Answer[] {
  const [lead] = cluster.findings;
  const isNamed = lead?.role === 'cause' && lead.id !== 'fault-located';
  const near = cluster.clues.filter((clue) => !lead || shareHost(clue, lead));
  return (Object.entries(questions) as [Clue['question'], string][]).flatMap(
    ([question, label]): Answer[] => {
      // A rule that is sure of its cause needs no help, but what changed may be why.
      if (isNamed && question !== 'changed') return [];
      const clues = near.filter((clue) => clue.question === question);
      const best = clues.find(({ component }) => component === lead?.component) ?? clues[0];
      if (best) return [{ label, text: best.text, tone: 'info' }];
      return !isNamed && cluster.outcomes.some(isBad) ? [{ label, ...plainAnswer(question, cluster) }] : [];
    },
  );
}

function clearing({ findings, name }: ClusterReport): Answer[] {
  const finding = findings.find((it) => it.severity !== 'info' && isClearing(it));
  if (!finding) return [];
  const text = findingName(finding, [finding.subject], name);
  return [{ label: 'Recovered', text: `${text} (confirming)`, tone: 'info', finding }];
}

/** The status waits for findings to clear, and nothing else keeps it up. */
export function isRecovering({ findings, outcomes }: ClusterReport): boolean {
  const pressing = findings.filter(({ severity }) => severity !== 'info');
  return pressing.length > 0 && pressing.every(isClearing) && outcomes.every(({ state }) => state === 'ok');
}

function inState({ suspects }: ClusterReport, state: Suspect['state']): Answer[] {
  const names = suspects.filter((item) => item.state === state).map(({ id }) => suspectTypes[id].name);
  const { word, tone } = suspectStates[state];
  if (names.length > 0) return [{ label: word, text: names.join(', '), tone }];
  const worthSaying = state === 'ruled-out' && suspects.length > 0;
  return worthSaying ? [{ label: word, text: 'Nothing yet', tone: 'unknown' }] : [];
}
