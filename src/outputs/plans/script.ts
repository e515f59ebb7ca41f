import { readFileSync } from 'node:fs';
import { quote } from 'shlex';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { printable } from '../../core/format.ts';
import { packagePath } from '../../package-root.ts';
import { defragVariables } from './defrag/script.ts';
import { decimal } from './id.ts';
import type { Approval, RepairPlan } from './types.ts';
import { stepName } from './words.ts';

type Word = string | number;

// SC2016 and SC111x would take a `$` or a curly quote in a member's name for a mistake.
const head = `#!/usr/bin/env bash
# Takes the steps of a plan that was approved in planeprobe. Run it with --help to see its options.
# shellcheck disable=SC1003,SC1111,SC1112,SC2016
if [ "\${BASH_VERSINFO:-0}" -lt 4 ]; then echo 'Run this script with bash 4.2 or later.' >&2; exit 3; fi
set -u
`;

function assignment(name: string, value: Word | Word[]): string {
  const word = (item: Word): string => quote(printable(String(item)));
  return `${name}=${Array.isArray(value) ? `(${value.map(word).join(' ')})` : word(value)}`;
}

/** Each command stands in the script as it was printed, so that it can be read. */
function repairSteps({ steps }: RepairPlan): string[] {
  return steps.flatMap((step, index) => [
    '',
    assignment(`kinds[${index}]`, step.kind),
    assignment(`titles[${index}]`, `${stepName(step)}: ${step.note}`),
    `IFS= read -rd '' 'commands[${index}]' <<'END_OF_STEP'`,
    step.command,
    'END_OF_STEP',
  ]);
}

/** The bash in assets/, below the plan's data. */
export function scriptFor(
  { plan, approvedBy, expiresAt }: Approval,
  cluster: ClusterConfig,
  approvalFile = '',
): string {
  const variables = {
    plan_kind: plan.kind,
    plan_id: plan.id,
    cluster: plan.cluster,
    approved_by: approvedBy,
    approval_file: approvalFile,
    expires_at: Math.floor(Date.parse(expiresAt) / 1000),
    expires_text: expiresAt,
    cluster_id: decimal(plan.clusterId ?? '0'),
    ...(plan.kind === 'defrag' && defragVariables(plan, cluster)),
  };
  const data = [
    ...Object.entries(variables).map(([name, value]) => assignment(name, value)),
    ...(plan.kind === 'defrag' ? [] : repairSteps(plan)),
  ];
  const own = plan.kind === 'defrag' ? ['defrag/setup', 'defrag/checks', 'defrag/steps'] : ['plans/repair'];
  const parts = ['plans/common', ...own].map((name) =>
    readFileSync(packagePath(`assets/${name}.sh`), 'utf8').replace(/^# shellcheck .*\n/, ''),
  );
  return [head, `${data.join('\n')}\n`, ...parts].join('\n');
}
