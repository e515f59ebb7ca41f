import type { TargetOptions } from '../../core/config/flags.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { list, plural } from '../../core/format.ts';
import { exitCodes } from '../../core/report.ts';
import { paint, section, wrap } from '../../outputs/report/text/terminal.ts';
import { accessKinds, accessOf, adviceFor, notConfigured } from '../setup/advice.ts';
import type { AccessKind } from '../setup/advice.ts';
import { tryAccess } from '../setup/trials.ts';
import type { Trial } from '../setup/trials.ts';
import { resolveTarget } from './target.ts';

/** One fault, such as a refused login, fails several probes on several hosts. It is told once. */
function failureLines(trials: Trial[], kind: AccessKind): string[] {
  const faults = new Map<string, { names: Set<string>; subjects: Set<string>; advice: string }>();
  for (const { name, failures } of trials) {
    for (const failure of failures) {
      const fault = faults.get(failure.detail) ?? {
        names: new Set(),
        subjects: new Set(),
        advice: adviceFor(name, kind, failure),
      };
      fault.names.add(name);
      for (const subject of failure.subjects) fault.subjects.add(subject);
      faults.set(failure.detail, fault);
    }
  }
  return [...faults].flatMap(([detail, { names, subjects, advice }]) => [
    ...wrap(`${list(names)} on ${list(subjects)}`, { indent: 2, label: 'FAIL  ', labelStyle: 'critical' }),
    // On one line, since it may hold a command to paste.
    `        ${paint(undefined, detail)}`,
    ...wrap(advice, { indent: 8, label: 'Fix: ' }),
  ]);
}

async function checkOne(config: ClusterConfig): Promise<{ lines: string[]; code: number }> {
  const { round, trials } = await tryAccess(config);
  const { members, apiServers } = round.input.topology;
  const absent = notConfigured(config);
  const blocks = accessKinds.flatMap((kind) => {
    const own = trials.filter(({ name }) => accessOf(name, config) === kind);
    const passed = own.filter(({ failures }) => failures.length === 0).map(({ name }) => name);
    const untried = own.length === 0 ? 'not tried, since no member is known yet' : undefined;
    const note = absent[kind] ?? untried;
    return section(kind, [
      ...(passed.length > 0 ? wrap(passed.join(', '), { indent: 2, label: 'ok    ', labelStyle: 'ok' }) : []),
      ...failureLines(own, kind),
      ...(note ? wrap(note, { indent: 2, label: '-     ', style: 'dim' }) : []),
    ]);
  });
  const found = [
    ...(absent.etcd && round.report.members.length === 0 ? [] : [plural(members.length, 'etcd member')]),
    plural(apiServers.length, 'API server'),
  ];
  const failed = trials.some(({ failures }) => failures.length > 0);
  const verdict = failed ? 'some access fails' : 'every access that it names works';
  const asked = (
    absent.etcd ? [...round.report.apiServers, ...round.report.members] : round.report.members
  ).some(({ state }) => state === 'up' || state === 'not-ready');
  return {
    lines: [
      ...wrap(`${config.name}: the config is valid, and ${verdict}.`),
      `Found ${list(found)}.`,
      ...blocks,
    ],
    code: exitCodes[asked ? (failed ? 'warning' : 'ok') : 'critical'],
  };
}

export async function run(options: TargetOptions): Promise<number> {
  const { clusters } = await resolveTarget(options);
  const results = await Promise.all(clusters.map(checkOne));
  process.stdout.write(results.map(({ lines }) => `${lines.join('\n')}\n`).join('\n'));
  return Math.max(...results.map(({ code }) => code));
}
