import { phases } from '../../core/connection.ts';
import { millis, number } from '../../core/format.ts';
import type { ClusterReport } from '../../core/report.ts';
import { notApplicable } from '../../core/table.ts';
import type { Cell } from '../../core/table.ts';
import { signalsOf } from '../../core/view.ts';
import type { Section, Signal } from '../../core/view.ts';
import type { RouteFacts } from './measure.ts';
import { phaseNames } from './phrases.ts';

function badCell({ connections, failed, slow, notStarted }: RouteFacts): Cell {
  const bad = failed + slow + notStarted;
  const text = `${number(bad)} of ${number(connections + notStarted)}`;
  return bad > 1 ? { text, tone: 'warning' } : text;
}

export function routesSection({ routes }: ClusterReport): Section {
  const shown = phases.filter((phase) => routes.some(({ phaseMs }) => phaseMs[phase] !== null));
  const rows = routes.map((route): Cell[] => [
    route.to === 'balancer' ? route.address : route.address.replace(/.*:/, () => `${route.subject}:`),
    badCell(route),
    ...shown.map((phase) => (route.phaseMs[phase] === null ? notApplicable : millis(route.phaseMs[phase]))),
  ]);
  const own = routes.find(({ kubeconfig }) => kubeconfig);
  const head = [
    'To',
    'Failed or slow',
    ...shown.map((phase) => phaseNames[phase].replace(/^./, (it) => it.toUpperCase())),
  ];
  const notes = [`Medians, from planeprobe's host.${own ? ` The kubeconfig names ${own.address}.` : ''}`];
  return {
    id: 'connections',
    title: 'New connections',
    blocks: [{ label: 'New connections by address', table: { head, rows, notes } }],
  };
}

const kubectl = signalsOf(
  ({ routes }) => routes.filter(({ kubeconfig }) => kubeconfig),
  ({ subject }) => subject,
  'kubeconfigDown',
);

export const routeSignals: Signal[] = [
  kubectl('kubeconfigDown', (it, { outcomes }) =>
    outcomes.some(
      ({ part, subject, state }) =>
        state === 'failing' && (part === 'client' || (part !== 'etcd' && subject === it.subject)),
    )
      ? 1
      : null,
  ),
  kubectl('kubeconfigConnectMs', (it) => it.maxMs, "New connection to the kubeconfig's address", millis, 100),
];
