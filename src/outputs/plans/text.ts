import { notApplicable } from '../../core/table.ts';
import { known } from '../../core/words.ts';
import { bullets, paint, section, table, wrap } from '../report/text/terminal.ts';
import { bytes, list, millis, printable } from '../../core/format.ts';
import type { Approval, DefragPlan, Plan, PlanMember, Step } from './types.ts';
import { stepName, titleOf } from './words.ts';

const tones = { ready: 'ok', 'not-needed': 'ok', blocked: 'critical' } as const;

function row({ name, role, dbSizeBytes, forecast, leftOut, stalls }: PlanMember): (string | null)[] {
  const first = [name, role, known(dbSizeBytes, bytes)];
  if (leftOut) return [...first, 'left out', notApplicable, notApplicable];
  const pause = forecast && millis(forecast.pauseSeconds * 1000);
  return [...first, known(forecast?.gainBytes, bytes), pause, stalls && (list(stalls) || 'none on its host')];
}

function memberNotes(members: PlanMember[]): string[] {
  const notes = members.flatMap(({ name, leftOut, forecast }) => {
    if (leftOut) return { name, about: 'Left out', note: leftOut };
    return forecast ? { name, about: 'Pause of', note: forecast.pauseBasis } : [];
  });
  const lines = notes.map(({ about, note }) => {
    const names = notes.filter((other) => other.note === note).map(({ name }) => name);
    return `${about} ${list(names)}: ${note}.`;
  });
  if (members.some(({ leftOut, stalls }) => !leftOut && !stalls)) {
    lines.push("An API server on a member's host stalls with it. A kubeconfig would name them.");
  }
  return [...new Set(lines)].flatMap((line) => wrap(line, { indent: 2, style: 'dim' }));
}

/** Never wrapped, so that it can be pasted. The end of a here-document must begin its line. */
function command(text: string): string {
  return text.includes('\n') ? text.split('\n').map(printable).join('\n') : `     ${printable(text)}`;
}

function stepLines(step: Step, index: number): string[] {
  const label = `${String(index + 1).padStart(3)}. `;
  return [
    '',
    ...wrap(`${stepName(step)}: ${step.note}`, { label, labelStyle: 'bold' }),
    command(step.command),
  ];
}

function memberLines({ members }: DefragPlan): string[] {
  const head = ['Member', 'Role', 'File', 'Gets back', 'Pause', 'API server stalls'];
  return [...table({ head, rows: members.map(row) }), ...memberNotes(members)];
}

function readyLines(plan: Plan, approve: string): string[] {
  const script = wrap('This saves a script that takes the same steps and stops at any surprise.', {
    indent: 2,
  });
  return [
    ...section('When', plan.kind === 'defrag' ? wrap(plan.when, { indent: 2 }) : []),
    ...section('Steps', [...wrap(plan.where, { indent: 2 }), ...plan.steps.flatMap(stepLines)]),
    ...section('Or approve it', [...script, command(approve)]),
  ];
}

/** `approve` is the command that approves this plan. */
export function renderPlanText(plan: Plan, approve: string): string {
  const status = paint(tones[plan.status], plan.status.replace('-', ' '));
  const heading = plan.kind === 'defrag' ? `Defrag plan ${plan.id}` : `${titleOf(plan)} (${plan.id})`;
  const lines = [
    `${paint('bold', `${heading} for ${plan.cluster}:`)} ${status}`,
    ...wrap(plan.why),
    ...section('Blocked because', bullets(plan.blockers)),
    ...section('Members', plan.kind === 'defrag' ? memberLines(plan) : []),
    ...section('Warnings', bullets(plan.warnings)),
    ...(plan.status === 'ready' ? readyLines(plan, approve) : []),
  ];
  return `${lines.join('\n')}\n`;
}

/** For standard error, so without colour. `plan` is what a new look at the cluster gave. */
export function renderRefusal(id: string, plan: Plan): string {
  const sameFlags =
    'Approve needs the flags that the plan was made with, such as --all or --move-leader, --replace or --restore.';
  const reasons = {
    blocked: ['Not approved: the plan is blocked.', ...plan.blockers.map((blocker) => `- ${blocker}`)],
    'not-needed': [`Not approved: ${id} no longer holds, as no defrag is needed now.`, plan.why, sameFlags],
    ready: [
      `Not approved: ${id} no longer holds. The plan for ${plan.cluster} is now ${plan.id}.`,
      'The cluster, its members, its leader or the steps differ.',
      sameFlags,
      'Read the new plan with planeprobe plan, then approve that one.',
    ],
  };
  return `${reasons[plan.status].map(printable).join('\n')}\n`;
}

/** Also for standard error. The warnings are repeated, since they may have changed while the ID held. */
export function renderApproval({ plan, approvedBy, expiresAt }: Approval, file: string): string {
  const lines = [
    `Plan ${plan.id} for ${plan.cluster} is approved by ${approvedBy} until ${expiresAt}, and stored in ${file}.`,
    ...plan.warnings.map((warning) => `Warning: ${warning}`),
    `${plan.where} Nothing has been run.`,
  ];
  return `${lines.map(printable).join('\n')}\n`;
}
