import { approveCommand } from '../../plans/approve-command.ts';
import type {
  MemberProgress,
  Plan,
  PlanMember,
  PlanView,
  Progress,
  Run,
  Step,
  StepProgress,
} from '../../plans/types.ts';
import { stepName, titleOf } from '../../plans/words.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { bytes, millis, plural } from '../../../core/format.ts';
import { notApplicable } from '../../../core/table.ts';
import type { Cell } from '../../../core/table.ts';
import { known, timestamp } from '../../../core/words.ts';
import type { Tone } from '../../../core/words.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { queryOf } from './links.ts';
import { badge, command, fold, note, notice, prose, table } from './parts.ts';
import type { Context, Card } from './section.ts';

const planStates: Record<Plan['status'], [Tone, string]> = {
  ready: ['info', 'Ready, not approved'],
  blocked: ['critical', 'Blocked'],
  'not-needed': ['ok', 'Not needed'],
};

const progressStates: Record<Progress['state'], [Tone, string]> = {
  approved: ['info', 'Approved'],
  'in-progress': ['info', 'In progress'],
  stopped: ['critical', 'Stopped'],
  done: ['ok', 'Done'],
  expired: ['unknown', 'Expired'],
  outdated: ['warning', 'Outdated'],
};

const stepStates: Record<StepProgress['state'], [Tone, string] | string> = {
  waiting: 'Not started',
  unseen: 'Not seen from here',
  next: ['info', 'Next'],
  asking: ['warning', 'Needs a yes'],
  running: ['info', 'Running'],
  done: ['ok', 'Done'],
  stopped: ['critical', 'Stopped'],
};

/** For this long, how a run ended matters more than the next plan. */
const recentMs = 3_600_000;

export function isUnderWay({ approved }: PlanView): boolean {
  return approved?.progress.state === 'approved' || approved?.progress.state === 'in-progress';
}

const memberTones = { defragmenting: 'info', done: 'ok', unknown: 'unknown' } as const;

/** For a list of clusters. Null if there is nothing to do. */
export function planHint(view: PlanView): string | null {
  if (view.approved && isUnderWay(view)) return `Plan: ${progressStates[view.approved.progress.state][1]}`;
  return view.current.kind === 'defrag' && view.current.status === 'ready' ? 'A defrag plan is ready' : null;
}

export function planSection(cluster: ClusterReport, { plan }: Context): Card | undefined {
  if (!plan || cluster.origin === 'files') return undefined;
  return {
    id: 'plan',
    title: titleOf(plan.current),
    body: [planBody(plan, false), otherPlans(cluster)],
    wide: true,
  };
}

export function otherPlans({ name: cluster, masters }: ClusterReport): Html {
  const link = (text: string, query: Record<string, string>): Html =>
    html`<a href="plan${queryOf({ cluster, ...query })}">${text}</a>`;
  return html`<p class="note" id="other-plans">
    Plans:
    ${link('defragment', {})}${masters.map(({ name }) => [', ', link(`replace ${name}`, { replace: name })])},
    ${link('restore etcd', { restore: 'true' })}.
  </p>`;
}

/** An approval that is under way comes first, and its commands are the only ones shown, while they are safe. */
export function planBody(view: PlanView, open: boolean): Part {
  const { current, approved, problem, dataDir } = view;
  const warning = problem !== null && notice('warning', prose(problem));
  if (!approved) return [warning, proposal(current, open, dataDir)];
  // One that has not been seen to start, or never will be, must not stand in for the plan that was asked for.
  const other =
    approved.approval.plan.kind !== current.kind ||
    (current.kind !== 'defrag' && current.id !== approved.approval.plan.id);
  if (other && !approved.progress.script)
    return [warning, proposal(current, open, dataDir), lastApproved(approved)];
  if (isUnderWay(view)) return [warning, progress(approved), waysOn(view, approved, open)];
  const { state, changedAt } = approved.progress;
  const sinceMs = Date.parse(current.observedAt) - Date.parse(changedAt);
  // A round from before the run's end is blocked by the run itself.
  const isBlockedNow = current.status === 'blocked' && sinceMs >= 0;
  // Why a run stopped always matters. That one went well must not hide what is wrong now.
  return sinceMs < recentMs && (state === 'stopped' || !isBlockedNow)
    ? [
        warning,
        progress(approved),
        html`<h2 class="later">A new plan, as of now</h2>`,
        proposal(current, open, dataDir),
      ]
    : [warning, proposal(current, open, dataDir), lastApproved(approved)];
}

function lastApproved(run: Run): Part {
  return [html`<h2 class="later">The last approved plan</h2>`, progress(run)];
}

/** How to start or go on with an approved plan. Beside a running script, a command by hand would pause a second member. */
function waysOn({ current, dataDir }: PlanView, { approval, progress: run }: Run, open: boolean): Part {
  if (current.blockers.length > 0 || run.script) return false;
  const { plan } = approval;
  const unstarted = run.state === 'approved' && current.id === plan.id;
  return [
    unstarted && [
      html`<p>
        The approval saved a script where it was made, with <code>${plan.id}</code> in its name. Run it with
        <code>bash</code>. ${plan.where} If it is lost, this saves another:
      </p>`,
      command(approveCommand(plan, dataDir)),
    ],
    notice('warning', 'Take the steps by hand only if no script is running, here or on another host.'),
    warnings(plan),
    steps(plan, open),
  ];
}

function proposal(plan: Plan, open: boolean, dataDir?: string): Part {
  const ready = plan.status === 'ready';
  return [
    html`<p class="state">
      ${badge(...planStates[plan.status])}${ready && html`<span>Plan <code>${plan.id}</code></span>`}
    </p>`,
    html`<p>${prose(plan.why)}</p>`,
    plan.blockers.map((blocker) => notice('critical', prose(blocker))),
    plan.status !== 'not-needed' && [warnings(plan), plan.kind === 'defrag' && forecast(plan.members)],
    ready && [plan.kind === 'defrag' && note(plan.when), approve(plan, dataDir), steps(plan, open)],
  ];
}

function warnings(plan: Plan): Part {
  return plan.warnings.map((warning) => notice('warning', prose(warning)));
}

function seconds(value: number): string {
  return millis(value * 1000);
}

function forecast(members: PlanMember[]): Part {
  const included = members.filter(({ leftOut }) => leftOut === null);
  const rows = included.map(({ name, role, dbSizeBytes, forecast: expected }) => [
    role === 'leader' ? `${name} (leader)` : name,
    known(dbSizeBytes, bytes),
    known(expected?.gainBytes, bytes),
    known(expected?.pauseSeconds, seconds),
  ]);
  return [
    table('What each defrag is expected to do', { head: ['In this order', 'File', 'Gain', 'Pause'], rows }),
    members.map(({ name, leftOut }) => leftOut !== null && note(`${name} is left out: ${leftOut}`)),
  ];
}

function approve(plan: Plan, dataDir?: string): Html {
  return html`<p>
      planeprobe never runs these steps. Approving the plan saves a new script that runs them and stops at any
      surprise. Run this on the service's host, as its account or as root; for a pod, wherever kubectl works:
    </p>
    ${command(approveCommand(plan, dataDir))}`;
}

function steps(plan: Plan, open: boolean): Html {
  const step = ({ kind, member, note: what, command: text }: Step): Html =>
    html`<li>
      <p>
        <strong>${stepName({ kind, member })}</strong>
        ${prose(what)}
      </p>
      ${command(text)}
    </li>`;
  const content = [
    note(plan.where),
    html`<ol class="steps">
      ${plan.steps.map(step)}
    </ol>`,
  ];
  return fold('steps', `${plural(plan.steps.length, 'step')}, with their commands`, content, open);
}

function progress({
  approval,
  progress: { state, summary, members, steps: taken, script, blockers },
}: Run): Part {
  const row = (label: string, value: (member: MemberProgress) => Cell): Cell[] => [
    label,
    ...members.map(value),
  ];
  const rows = [
    row('State', ({ state: text }) => (text === 'waiting' ? text : { text, tone: memberTones[text] })),
    row('Gain, predicted', ({ predicted }) => bytes(predicted.gainBytes)),
    row('Gain, actual', ({ actual }) => (actual ? known(actual.gainBytes, bytes) : notApplicable)),
    row('Pause, predicted', ({ predicted }) => seconds(predicted.pauseSeconds)),
    row('Pause, actual', ({ actual }) => (actual ? known(actual.pauseSeconds, seconds) : notApplicable)),
  ];
  const step = (it: StepProgress): Html => {
    const look = stepStates[it.state];
    return html`<li>
      <span>${stepName(it)}</span
      >${typeof look === 'string' ? html`<span class="note">${look}</span>` : badge(...look)}
    </li>`;
  };
  return [
    html`<p class="state" id="run-state">
      ${blockers.length > 0 ? badge('critical', 'Blocked') : badge(...progressStates[state])}<span
        >${titleOf(approval.plan)} <code>${approval.plan.id}</code></span
      >
    </p>`,
    html`<p id="run-summary" role="status">${prose(summary)}</p>`,
    blockers.map((blocker) => notice('critical', ['Do not go on now: ', prose(blocker)])),
    script?.state === 'stopped' &&
      notice(
        'critical',
        html`<p><strong>Why it stopped:</strong> ${script.reason}</p>
          <p><strong>Safe next:</strong> ${script.next}</p>`,
      ),
    html`<ol class="run" id="run-steps">
      ${taken.map(step)}
    </ol>`,
    note(
      script
        ? `The script last reported at ${timestamp(script.at)}.`
        : "The script reports here only when it runs on the service's host. Until it does, this is what the probes see.",
    ),
    members.length > 0 &&
      table('Predicted against actual', { head: ['', ...members.map(({ name }) => name)], rows }),
    note(
      `Approved by ${approval.approvedBy} at ${timestamp(approval.approvedAt)}, until ${timestamp(approval.expiresAt)}.`,
    ),
  ];
}
