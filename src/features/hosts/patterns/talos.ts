import { loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';

const service = /service\[(?<subject>[\w-]+)\]/;
/** A row of `talosctl services`. */
const row =
  /^(?<host>[\w.:-]+) +(?<subject>[a-z][\w-]*) +(?<state>[A-Z][a-z]+) +(?:OK|Fail|\?) +(?<age>\S+) ago/;
const why = /Health check failed: (?<why>.{0,200}[^\s.])/;
const addLog = 'Add its log: `talosctl logs {subject}`.';

/** Every boot takes each service through these states. */
function isStuck(text: string): boolean {
  const { subject = '', state = '', age = '' } = row.exec(text)?.groups ?? {};
  if (subject === '' || subject.startsWith('ext-')) return false;
  return (
    state === 'Failed' ||
    text.includes(' Fail ') ||
    (/^(?:Waiting|Preparing)$/.test(state) && /^\d+[hm]\d/.test(age))
  );
}

export const talosPatterns: LogPattern[] = loggedBy(
  ['talos'],
  [
    {
      name: 'talos-service-stuck',
      says: [' Fail ', ' Failed ', ' Waiting ', ' Preparing '],
      matches: isStuck,
      captures: [row, why, / ago +(?<why>\S.{0,200})/],
      finding: 'service-failing',
      weight: 'symptom',
      summary: '{subject} on {host} has not been healthy for {age}[: {why}].',
      next: addLog,
    },
    {
      name: 'talos-service-healthy',
      says: ['Health check successful'],
      captures: [service, row],
      shows: 'health',
    },
    // `talosctl service NAME`, whose events below it come newest first.
    {
      name: 'talos-service-failed',
      says: [': HEALTH ', ': STATE '],
      matches: /^(?<subject>[\w-]+): (?:HEALTH +Fail|STATE +Failed)$/,
      finding: 'service-failing',
      weight: 'symptom',
      endedBy: [],
      summary: '{subject}[ on {host}] is not healthy, as Talos sees it.',
      next: addLog,
    },
    {
      name: 'task-failed',
      says: ['going to restart forever'],
      captures: [service, /exit code (?<status>\d+)/],
      finding: 'service-failing',
      weight: 'hint',
      quietSeconds: 900,
      endedBy: ['talos-service-healthy'],
      summary: '{subject}[ on {host}] failed[ with status {status}].',
      next: addLog,
    },
    // Talos logs only a change of health.
    {
      name: 'talos-check-failed',
      says: ['): Health check failed'],
      matches: service,
      captures: [why],
      finding: 'service-failing',
      weight: 'hint',
      endedBy: ['talos-service-healthy'],
      summary: '{subject}[ on {host}] fails its health check[: {why}].',
      next: addLog,
    },
    {
      name: 'talos-out-of-memory',
      says: ['OOM controller triggered'],
      finding: 'master-memory-low',
      weight: 'cause',
      atLeast: 2,
      quietSeconds: 900,
      summary: "Talos's OOM controller[ on {host}] killed pods because memory ran out ({times}).",
      next: 'Give that host more memory, or give its pods memory limits.',
    },
    { name: 'talos-ready', says: ['machine is running and ready'], shows: 'health' },
  ],
);
