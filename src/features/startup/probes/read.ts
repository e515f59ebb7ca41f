import { AccessError } from '../../../access/failure.ts';
import { lastWords, logEntry } from '../../../access/hosts/control-plane-verbs.ts';
import { printable } from '../../../core/format.ts';
import type { Value } from '../../../core/observation.ts';
import { HostReport } from '../../../parse/host-report.ts';
import { parseLogEntry } from '../../../parse/log-entry.ts';
import { quote } from '../../../parse/log/quote.ts';

type LastLog = Value<'last-log'>;
type Refusal = NonNullable<LastLog['refusal']>;

const fatalLine = new RegExp(lastWords);
const otherLine = new RegExp(`^-$|${logEntry}`);
/** Other goroutines may log a little while the process ends. More than this is a new run. */
const maxEntriesAfter = 3;
/** The kubelet waits at most five minutes between two tries. */
export const backOffSeconds = 360;

export function fatalIn(lines: string[], log: string): LastLog['fatal'] {
  const entries = lines.filter((line) => fatalLine.test(line) || otherLine.test(line));
  const ending = entries.slice(-1 - maxEntriesAfter).filter((line) => fatalLine.test(line));
  // A logged panic is followed by Go's own, which leaves out the error.
  const found = ending.findLast((line) => !/(?:^| )panic: /.test(line)) ?? ending.at(-1);
  if (found === undefined) return null;
  const text = found.replace(/^\S+ std(?:err|out) [FP] /, '').replace(/,"stacktrace":.*/, '}');
  const { message = text, fields } = parseLogEntry({ text, at: null, cut: false }, Date.now()) ?? {};
  const error = fields?.get('error') ?? fields?.get('err');
  // These two say nothing that the error does not.
  const parts = error && /^(?:command|discovery) failed$/.test(message) ? [error] : [message, error];
  return { reason: printable(quote(parts.filter(Boolean).join(': '))), line: printable(quote(text)), log };
}

/** The first that fits wins. Each has its reason in the group `reason`. */
const refusals: [Refusal['of'], RegExp][] = [
  ['manifest', /(?<reason>\/[\w./-]+: (?:couldn't parse as pod|invalid pod).*?)(?:, please check|" path=|$)/],
  ['image', /(?:pulling|unpack|resolve|Container|default) image (?:tag )?"(?<reason>[^"]+)"/],
  ['container', /(?<reason>hostPath type check failed: [^"]*)/],
  ['container', /(?<reason>(?:(?:Create|Run)Container(?:Config)?|CreatePodSandbox)Error: .*?)(?:" pod=|$)/],
];

/** Why the kubelet does not start a pod, from its log lines or from the pod's status. */
export function refusalIn(lines: string[], log: string): Refusal | null {
  const plain = lines.map((line) => line.replace(/\\+"/g, '"'));
  for (const [of, pattern] of refusals) {
    const line = plain.findLast((it) => pattern.test(it));
    const reason = line && pattern.exec(line)?.groups?.reason;
    if (line && reason) return { of, reason: printable(quote(reason)), line: printable(quote(line)), log };
  }
  return null;
}

/** The output of the `last-log` verb. */
export function readLastLog(output: string): LastLog {
  const report = new HostReport(output);
  const [unread] = report.all('unreadable');
  if (unread) throw new AccessError('absent', `only root reads ${unread}: set ssh.sudo`);
  const lines = report.under('log', 'line');
  const logs = report.all('log');
  const fatals = logs.map((heading, index) => {
    const [age, ...name] = heading.split(' ');
    const own = lines.filter((line) => line.heading === heading).map(({ rest }) => rest);
    return index === 0 || Number(age) <= backOffSeconds ? fatalIn(own, name.join(' ')) : null;
  });
  const running = report.has('running') && logs.length > 0 ? report.last('running') === 'yes' : null;
  // The run before tells only while the newest is still under way.
  const fatal = fatals[0] ?? (running ? (fatals[1] ?? null) : null);
  // What logs to the journal is a unit, even one that was never enabled.
  const isUnit = logs.some((heading) => heading.includes('journalctl -u'));
  if (isUnit || !report.has('static-pod') || !report.has('running')) return { running, fatal };
  const processes = report.all('process');
  return {
    running: report.last('running') === 'yes',
    fatal,
    refusal: refusalIn(report.all('kubelet'), 'journalctl -u kubelet'),
    staticPod: {
      manifests: report.all('manifest').slice(0, 5).map(printable),
      kubeletRuns: processes.includes('kubelet'),
      runtimeRuns: processes.some((name) => name !== 'kubelet'),
      joined: report.has('joined'),
      etcdData: report.has('etcd-data'),
    },
  };
}
