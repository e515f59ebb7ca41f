import { loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';

const stopped = ['status=0/', 'status=15/', 'status=143', 'signal=TERM'];
const status = /code=\w+, (?:status|signal)=(?<status>[\w/]+)/;
const serverUnit =
  /(?<![\w-])(?<subject>(?:etcd|kube|k3s|rke2|containerd|crio|haproxy)[\w@-]{0,60}\.service)/;
/** Before systemd 250, a line gives only the unit's description. */
const clusterUnit = String.raw`(?<group>kubelet|etcd|containerd|k3s|rke2-\w+)(?:\.service|:| container runtime)`;
const addJournal = 'Add its journal: `journalctl -u NAME --no-pager -n 200`.';
/** `LogScan` puts it before the lines of `systemctl status`. */
const unit = /^(?<subject>\S+\.service): /;
const serviceFailed = '{subject}[ on {host}] failed[ with status {status}].';
const readJournal = 'Read what it logged just before: `journalctl -u {subject} --no-pager -n 200`.';

export const servicePatterns: LogPattern[] = loggedBy(
  ['systemd'],
  [
    // A service that has given up is silent, so only a start ends these.
    {
      name: 'server-unit-failed',
      says: ['.service: main process exited, code=', '.service failed because'],
      unless: stopped,
      matches: serverUnit,
      captures: [status],
      finding: 'service-failing',
      weight: 'hint',
      summary: serviceFailed,
      next: readJournal,
    },
    {
      name: 'unit-inactive',
      says: ['Active: failed (', 'Active: activating (auto-restart)'],
      captures: [unit, /Result: (?<result>[\w-]+)/],
      finding: 'service-failing',
      weight: 'hint',
      summary: 'A service[ on {host}] has failed[: {subject}][ ({result})].',
      next: addJournal,
    },
    // Without `since` it has never run, as is right for the agent's unit on a server.
    {
      name: 'unit-stopped',
      says: ['Active: inactive (dead) since'],
      matches: (text) =>
        /^\S*(?:etcd|kubelet|apiserver|k3s|rke2|containerd|crio)\S*\.service:/.test(text) &&
        !/backup|snapshot|defrag/.test(text),
      captures: [unit],
      finding: 'service-failing',
      weight: 'hint',
      summary: '{subject}[ on {host}] has stopped.',
      next: addJournal,
    },
    {
      name: 'unit-failed',
      says: ['.service: main process exited, code='],
      unless: stopped,
      captures: [/(?<subject>[\w@.-]{1,100}\.service): main/i, status],
      finding: 'service-failing',
      weight: 'note',
      quietSeconds: 900,
      summary: serviceFailed,
      next: readJournal,
    },
    {
      name: 'unit-was-stopped',
      says: ['Stopped '],
      matches: new RegExp(`^Stopped ${clusterUnit}`),
      finding: 'service-failing',
      weight: 'hint',
      routine: true,
      endedBy: ['unit-started'],
      summary: '{group}[ on {host}] was stopped[, and has not been started again{goesOn:}].',
      next: 'If nobody is working on that host, run `systemctl start {group}`.',
    },
    {
      name: 'unit-started',
      says: ['Started ', 'Starting '],
      matches: new RegExp(`^Start(?:ed|ing) ${clusterUnit}`),
    },
    {
      name: 'unit-stops',
      says: [
        'Stopping kubelet',
        'Stopping Lightweight Kubernetes',
        'Stopping Rancher Kubernetes',
        'Stopping containerd',
        'Stopping etcd',
        'Reached target Shutdown',
        'Reached target shutdown.target',
      ],
      shows: 'stop',
    },
    {
      name: 'unit-status',
      says: ['ExecStart=/'],
      and: ['(code='],
      unless: stopped,
      captures: [unit, /ExecStart=\S*\/(?<subject>[\w.-]+)/, status],
      finding: 'service-failing',
      weight: 'hint',
      summary: serviceFailed,
      next: addJournal,
    },
    {
      name: 'server-unit-restarts',
      says: ['.service: Scheduled restart job'],
      matches: serverUnit,
      captures: [/counter is at (?<count>\d+)/],
      finding: 'service-failing',
      weight: 'hint',
      summary: '{subject}[ on {host}] exited, and systemd starts it again[ (restart {count})].',
      next: readJournal,
    },
  ],
);
