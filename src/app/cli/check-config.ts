import type { TargetOptions } from '../../core/config/flags.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { messageOf } from '../../core/errors.ts';
import { list, plural } from '../../core/format.ts';
import { groupBy } from '../../core/group.ts';
import { exitCodes } from '../../core/report.ts';
import { paint, section, wrap } from '../../outputs/report/text/terminal.ts';
import type { Config } from '../config/schema.ts';
import { accessKinds, accessOf, adviceFor, notConfigured } from '../setup/advice.ts';
import type { AccessKind } from '../setup/advice.ts';
import { tryAccess } from '../setup/trials.ts';
import type { Trial } from '../setup/trials.ts';
import { resolveTarget } from './target.ts';

interface Result {
  lines: string[];
  code: number;
}

/** One fault, such as a refused login, fails several probes on several hosts. It is printed once. */
function failureLines(trials: Trial[], kind: AccessKind): string[] {
  const all = trials.flatMap(({ name, failures }) => failures.map((failure) => ({ name, ...failure })));
  return [...groupBy(all, ({ detail }) => detail)].flatMap(([detail, alike]) => {
    const names = new Set(alike.map(({ name }) => name));
    const subjects = new Set(alike.flatMap((it) => it.subjects));
    return [
      ...wrap(`${list(names)} on ${list(subjects)}`, { indent: 2, label: 'FAIL  ', labelStyle: 'critical' }),
      // On one line, since it may hold a command to paste.
      `        ${paint(undefined, detail)}`,
      ...wrap(adviceFor(alike[0].name, kind, alike[0]), { indent: 8, label: 'Fix: ' }),
    ];
  });
}

async function checkOne(config: ClusterConfig): Promise<Result> {
  const { round, trials } = await tryAccess(config);
  const { members, apiServers } = round.input.topology;
  const absent = notConfigured(config);
  const untried = accessKinds.filter(
    (kind) => !absent[kind] && !trials.some(({ name }) => accessOf(name, config) === kind),
  );
  const blocks = accessKinds.flatMap((kind) => {
    const own = trials.filter(({ name }) => accessOf(name, config) === kind);
    const passed = own.filter(({ failures }) => failures.length === 0).map(({ name }) => name);
    const note = untried.includes(kind) ? 'not tried, since nothing to try it on was found' : absent[kind];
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
  const rest = untried.length > 0 ? 'some access was not tried' : 'every access that it names works';
  const verdict = failed ? 'some access fails' : rest;
  const status = failed || untried.length > 0 ? 'warning' : 'ok';
  const asked = (
    absent.etcd ? [...round.report.apiServers, ...round.report.members] : round.report.members
  ).some(({ state }) => state === 'up' || state === 'not-ready');
  return {
    lines: [
      ...wrap(`${config.name}: the config is valid, and ${verdict}.`),
      `Found ${list(found)}.`,
      ...blocks,
    ],
    code: exitCodes[asked ? status : 'critical'],
  };
}

async function checkService(config: Config): Promise<Result[]> {
  const { checkWebSettings } = await import('../server/serve.ts');
  try {
    await checkWebSettings(config);
    return [];
  } catch (error) {
    const lines = wrap(messageOf(error), { indent: 2, label: 'FAIL  ', labelStyle: 'critical' });
    return [{ lines: ['serve would not start with this config.', ...lines], code: exitCodes.warning }];
  }
}

export async function run(options: TargetOptions): Promise<number> {
  const config = await resolveTarget(options);
  const results = [...(await Promise.all(config.clusters.map(checkOne))), ...(await checkService(config))];
  process.stdout.write(results.map(({ lines }) => `${lines.join('\n')}\n`).join('\n'));
  return Math.max(...results.map(({ code }) => code));
}
