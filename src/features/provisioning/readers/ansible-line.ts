import { parseTime } from '../../../parse/times.ts';

/** A line of Ansible's default output, or of the profile_tasks callback that kubespray turns on. */
export type AnsibleLine =
  | { is: 'play' | 'task'; name: string; checkMode: boolean }
  | { is: 'result'; host: string; changed: boolean }
  | { is: 'failure'; host: string; unreachable: boolean; item: boolean; result: string; width: number }
  | { is: 'recap-row'; host: string; changed: number; failures: number }
  | { is: 'clock'; at: number | null; totalSeconds: number }
  | { is: 'timing'; task: string; seconds: number }
  | { is: 'ignoring' | 'recap' | 'dry-run' | 'other' };

/** `log_path` puts this before each message, though not before a message's further lines. */
export function splitLogPath(text: string): { text: string; at: number | null; pid: string | null } {
  const prefix = /^(?<time>\d{4}-\S+ \S+) p=(?<pid>\d+) u=\S+ (?:n=\S+ )?[A-Z]*\| {0,2}/.exec(text);
  if (!prefix) return { text, at: null, pid: null };
  const { time = '', pid = null } = prefix.groups ?? {};
  return { text: text.slice(prefix[0].length), at: parseTime(time), pid };
}

function banner(text: string): AnsibleLine | null {
  const head = /^(?<kind>PLAY|TASK|RUNNING HANDLER) \[/.exec(text);
  if (!head) return null;
  const rest = text.slice(head[0].length);
  // A name may hold `]`, so only the stars show where it ends.
  const end = /\](?<checkMode> \[CHECK MODE\])?(?: \*+)?$/.exec(rest);
  const name = end ? rest.slice(0, end.index) : `${rest}…`;
  return { is: head.groups?.kind === 'PLAY' ? 'play' : 'task', name, checkMode: !!end?.groups?.checkMode };
}

function outcome(text: string): AnsibleLine | null {
  // A delegated task prints `[host -> delegate]`, and counts for the host.
  const head = /^(?<status>ok|changed|fatal|failed): \[(?<host>[^\s\]]+)(?: -> [^\]]*)?\]/.exec(text);
  if (!head) return null;
  const { status, host = '' } = head.groups ?? {};
  if (status === 'ok' || status === 'changed') return { is: 'result', host, changed: status === 'changed' };
  const rest = text.slice(head[0].length);
  const arrow = (status === 'fatal' ? /^: [A-Z]+! => ?/ : /\) => ?(?=\{|changed=|$)/).exec(rest);
  const result = arrow ? rest.slice(arrow.index + arrow[0].length) : '';
  const unreachable = rest.startsWith(': UNREACHABLE!') || result.includes('"unreachable": true');
  return { is: 'failure', host, unreachable, item: status === 'failed', result, width: text.length };
}

function recapRow(text: string): AnsibleLine | null {
  const { host, changed, unreachable, failed } =
    /^(?<host>\S+)\s+: ok=\d+\s+changed=(?<changed>\d+)\s+unreachable=(?<unreachable>\d+)\s+failed=(?<failed>\d+)/.exec(
      text,
    )?.groups ?? {};
  if (!host) return null;
  return { is: 'recap-row', host, changed: Number(changed), failures: Number(unreachable) + Number(failed) };
}

function profile(text: string): AnsibleLine | null {
  const clock =
    /^(?<date>.{10,60}) \(\d+:\d\d:\d\d\.\d{3}\)\s+(?<hours>\d+):(?<minutes>\d\d):(?<seconds>\d\d\.\d{3})/.exec(
      text,
    );
  if (clock) {
    const { date = '', hours, minutes, seconds } = clock.groups ?? {};
    const at = parseTime(date) ?? (/^\w+day \d\d [A-Z][a-z]+ \d{4} /.test(date) ? Date.parse(date) : NaN);
    const totalSeconds = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    return { is: 'clock', at: at > 0 ? at : null, totalSeconds };
  }
  const timing =
    text.length < 1000 && text.endsWith('s') ? /^(?<task>\S.*?) -+ (?<seconds>\d+\.\d\d)s$/.exec(text) : null;
  return timing && { is: 'timing', task: timing.groups?.task ?? '', seconds: Number(timing.groups?.seconds) };
}

const progress =
  /^(?:skipping: |included: |FAILED - RETRYING: |task path: |NO MORE HOSTS LEFT|TASKS RECAP|PLAYBOOK: )/;
const notice = /^(?:\[(?:ERROR|WARNING|DEPRECATION WARNING)\]: |={70,}$)/;

export function parseAnsibleLine(text: string): AnsibleLine | null {
  if (text.startsWith('PLAY RECAP')) return { is: 'recap' };
  if (text.startsWith('DRY RUN *')) return { is: 'dry-run' };
  if (text === '...ignoring') return { is: 'ignoring' };
  if (progress.test(text) || notice.test(text)) return { is: 'other' };
  return banner(text) ?? outcome(text) ?? recapRow(text) ?? profile(text);
}
