import type { KubeAccess } from '../../access/access.ts';
import { withDeadline } from '../../access/failure.ts';
import { outputOf } from '../../access/hosts/invocation.ts';
import { maxErrorLines } from '../../access/hosts/log-verbs.ts';
import { isTroubled, OptionalReads } from '../../access/optional.ts';
import type { Probe, ProbeContext } from '../../access/probe.ts';
import { pageOf } from '../../access/reply.ts';
import { hasHostAccess } from '../../core/config/hosts.ts';
import { lowest } from '../../core/numbers.ts';
import type { Value } from '../../core/observation.ts';
import type { Host } from '../../core/topology.ts';
import { HostReport } from '../../parse/host-report.ts';
import { Logs } from '../../parse/log/logs.ts';
import type { Program } from '../../parse/log/pattern.ts';
import { shortened } from '../../parse/log/quote.ts';
import { programNamed } from '../../parse/log/speaker.ts';
import { Timeline } from '../../parse/log/timeline.ts';
import { parseTime } from '../../parse/times.ts';
import { linesOf } from '../../parse/unwrap/lines.ts';
import { logPatterns } from '../patterns.ts';

type Errors = Value<'log-errors'>[number];

const pace = { everyMs: 30_000, holdsMs: 60_000 };
const deadlineMs = 3000;
const maxTemplates = 15;
const pods = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;

/** `shiftMs` turns the log's time into planeprobe's. */
function errorsIn(lines: string[], program: Program, from: number | null, shiftMs: number): Errors {
  const logs = new Logs(logPatterns, Date.now());
  for (const line of linesOf(lines, program, Date.now())) {
    // The kernel's lines were picked by a level that they do not show.
    logs.add(program === 'kernel' ? { ...line, text: `error: ${line.text}` } : line, program);
  }
  const timeline = new Timeline([]);
  const errors = logs.streams
    .flatMap((stream) => timeline.summaryOf(stream).signs)
    .flatMap(({ name, captures, count, firstAt, lastAt, line }) => {
      if (firstAt === null || lastAt === null) return [];
      const template = `${name} ${captures?.subject ?? captures?.group ?? ''}`.trim();
      const quote = captures?.message ?? shortened(line.replace(/^[IWEF]\d{4} [^\]]*\] /, ''), 240);
      return {
        template,
        count,
        firstAt: firstAt + shiftMs,
        lastAt: lastAt + shiftMs,
        quote: quote.replace(/^error: /, ''),
      };
    });
  return {
    program,
    from: from === null ? null : from + shiftMs,
    errors: errors.sort((a, b) => b.lastAt - a.lastAt).slice(0, maxTemplates),
  };
}

/** The output of the `recent-errors` verb, by program. planeprobe's clock showed `now` when it answered. */
export function readRecentErrors(output: string, now: number): Errors[] {
  const report = new HostReport(output);
  const shiftMs = now - (parseInt(report.last('clock') ?? '', 10) * 1000 || now);
  const under = (name: string, word: string): string[] =>
    report.under('log', word).flatMap(({ heading, rest }) => (heading === name ? rest : []));
  return report.all('log').flatMap((name): Errors[] => {
    const program = programNamed(name);
    if (!program) return [];
    const lines = under(name, 'line');
    const found = errorsIn(lines, program, parseTime(under(name, 'from')[0] ?? ''), shiftMs);
    // The host sent only the last of its errors.
    if (lines.length >= maxErrorLines) found.from = lowest(found.errors.map(({ firstAt }) => firstAt));
    return [found];
  });
}

async function fromPods(kube: KubeAccess, node: string): Promise<Errors[]> {
  const reads = pods.map(async (program): Promise<Errors> => {
    const pod = `/api/v1/namespaces/kube-system/pods/${encodeURIComponent(`${program}-${node}`)}`;
    const reply = await kube.get(`${pod}/log?timestamps=true&tailLines=500`, { accept: '*/*' });
    const lines = pageOf(reply).split('\n');
    // A slow request of etcd's names an object, which may be a Secret.
    const safe = lines.filter((line) => !/"request"|request "|request stats/.test(line));
    return errorsIn(safe, program, parseTime(lines[0] ?? ''), 0);
  });
  const results = await Promise.allSettled(reads);
  const found = results.flatMap((read) => (read.status === 'fulfilled' ? read.value : []));
  // With the reason, a missing grant is not asked for again and again.
  return found.length > 0 ? found : Promise.all(reads);
}

async function readHost(
  { access: { hosts, kube }, config }: ProbeContext,
  { address, node }: Host,
): Promise<Errors[]> {
  let found: Errors[] = [];
  if (hosts?.reaches(address))
    found = readRecentErrors(outputOf(await hosts.run(address, 'recent-errors', [], deadlineMs)), Date.now());
  if (kube && node && found.length === 0) found = await fromPods(kube, node);
  return found.filter(({ program }) => program !== 'etcd' || config.etcd.log.source !== 'off');
}

export const recentErrors: Probe = {
  name: 'recent-errors',
  // In `check`, its second turn comes after a first diagnosis.
  cadence: 'counters',
  optional: true,
  applies: (config) => hasHostAccess(config) || config.kubernetes !== undefined,
  start() {
    const reads = new OptionalReads();
    return async (context) => {
      if (!isTroubled(context)) return [];
      const found = context.topology.hosts.map((host) =>
        reads.observe('log-errors', { subject: host.address }, pace, () =>
          withDeadline(deadlineMs, () => readHost(context, host)),
        ),
      );
      return (await Promise.all(found)).flat();
    };
  },
};
