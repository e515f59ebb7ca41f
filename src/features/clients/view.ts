import { groupBy } from '../../core/group.ts';
import { millis, number, percent } from '../../core/format.ts';
import { each, ratio, reported, seconds } from '../../core/metric.ts';
import type { Metric } from '../../core/metric.ts';
import { sum } from '../../core/numbers.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Cell, Table } from '../../core/table.ts';
import type { Block, Section, Signal } from '../../core/view.ts';
import type { ClientFacts, Remedy } from './facts.ts';
import { openOf } from './flows.ts';
import { spentPhrase } from './words.ts';

function isAccused({ findings }: ClusterReport, user: string): boolean {
  return findings.some((it) => it.id === 'client-overload' && it.subject === user && it.cleanRounds === 0);
}

function clientsTable(report: ClusterReport, logged: boolean): Table {
  const figures = ({ seats, waiting, logged: log }: ClientFacts): Cell[] =>
    log ? [number(log.requests), millis(log.seconds * 1000)] : [number(seats), number(waiting)];
  const shown = report.clients.filter((it) => (it.logged !== null) === logged);
  const rowOf = (client: ClientFacts): Cell[] => [
    isAccused(report, client.user) ? { text: client.user, tone: 'warning' } : client.user,
    `${client.verb} ${client.resource}`.trim() || null,
    percent(client.sharePercent),
    ...figures(client),
  ];
  return {
    head: ['Client', 'Mostly', 'Share', ...(logged ? ['Requests', 'Time'] : ['Seats', 'Waiting'])],
    rows: [...groupBy(shown, (it) => it.subject)].flatMap(([subject, own]) => [[subject], ...own.map(rowOf)]),
    notes: [
      logged
        ? 'By the time that their requests took, without watches.'
        : 'By the seats that they held or waited for, on average. Open watches hold none.',
    ],
  };
}

function spentLine({ user, logged }: ClientFacts): string[] {
  const spent = logged && spentPhrase(logged.spent);
  return spent ? [`The requests of ${user} that took over 500 ms spent their time in ${spent}.`] : [];
}

function queuesTable({ queues }: ClusterReport): Table {
  return {
    head: ['Priority level', 'Server', 'Waiting', 'Mean wait', '429'],
    rows: queues.map(({ level, subject, waiting, waitMs, rejected, throttled }) => [
      level || 'any',
      subject,
      throttled ? { text: number(waiting), tone: 'warning' } : number(waiting),
      waitMs === null ? null : millis(waitMs),
      rejected === null ? null : number(rejected),
    ]),
  };
}

function remedyBlocks({ user, manifest, undo }: Remedy): Block[] {
  return [
    {
      text: [`To confine ${user} to a small queue of its own, read this and run it. planeprobe never does.`],
    },
    { command: `kubectl apply -f - <<'END'\n${manifest}\nEND` },
    { text: ['To undo that:'] },
    { command: undo },
  ];
}

export function clientsSection(report: ClusterReport): Section {
  const remedies = report.clientRemedies.filter(({ user }) => isAccused(report, user));
  // In a healthy cluster, a few samples catch a request or two by chance.
  const idle = report.origin === 'live' && sum(report.clients.map(openOf)) < 1;
  return {
    id: 'clients',
    title: 'Clients',
    wide: true,
    blocks: [
      ...(idle ? [] : [{ label: 'Top clients', table: clientsTable(report, false) }]),
      { label: 'Top clients in the audit log', table: clientsTable(report, true) },
      { bullets: report.clients.flatMap(spentLine) },
      { label: 'Priority levels that queue', table: queuesTable(report) },
      ...remedies.flatMap(remedyBlocks),
    ],
  };
}

const queue = each((report) => report.queues, { apiserver: (it) => it.subject, level: (it) => it.level });
const load = each((report) => report.apiServerLoad, { apiserver: (it) => it.subject });

export const clientSeries: Metric[] = [
  // Only for the accused, so that users who come and go make no series.
  reported(
    'client_load_ratio',
    "The share of an API server's load that comes from a client that overloads it",
    ['apiserver', 'user'],
    (report) =>
      report.clients
        .filter(({ user }) => isAccused(report, user))
        .map(({ subject, user, sharePercent }) => [{ apiserver: subject, user }, ratio(sharePercent)]),
  ),
  queue(
    'apiserver_queued_requests',
    'The mean length of the queue of a priority level that has one',
    (it) => it.waiting,
  ),
  queue('apiserver_queue_wait_seconds', 'The mean wait in that queue', (it) => seconds(it.waitMs)),
  load('apiserver_watches', 'Open watches of the resource that has the most', (it) => it.watches?.count),
];

export const clientSignals: Signal[] = [
  {
    name: 'apiQueuedRequests',
    read: ({ apiServerLoad, queues }) =>
      apiServerLoad.map(({ subject }) => [
        subject,
        sum(queues.filter((it) => it.subject === subject).map(({ waiting }) => waiting)),
      ]),
    chart: { title: 'API requests in a queue', format: number, floor: 10, further: true },
  },
  {
    name: 'topClientSeats',
    read: ({ clients }) =>
      [...groupBy(clients, ({ user }) => user)]
        .map(([user, own]): [string, number] => [user, sum(own.map(openOf))])
        .sort(([, a], [, b]) => b - a)
        .slice(0, 3),
    chart: { title: 'Top clients: requests running or queued', format: number, floor: 10 },
  },
];
