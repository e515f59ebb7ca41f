import { z } from 'zod';
import type { Clue } from '../../core/clue.ts';
import { lackIn } from '../../core/error-words.ts';
import type { Evidence } from '../../core/evidence.ts';
import { time } from '../../core/fields.ts';
import { duration, howOften } from '../../core/format.ts';
import type { Component } from '../../core/graph.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';
import { anyProgram, type Program } from '../../parse/log/pattern.ts';

const logError = z.object({
  /** A known message's name and subject, or else the place in the program's source that logs it. */
  template: z.string(),
  count: z.number(),
  firstAt: time,
  lastAt: time,
  /** The last such line, without what may be a credential. */
  quote: z.string(),
});
export type LogError = z.infer<typeof logError>;

/** The errors at the end of each program's log on one host, on planeprobe's clock. */
export const logErrors = z.array(
  z.object({
    program: z.enum(anyProgram),
    /** From when on every error was read. Null if the log does not say. */
    from: time.nullable(),
    errors: z.array(logError),
  }),
);

export interface UnusualError extends LogError {
  /** The host's address. */
  host: string;
  program: Program;
  /** Its log was read from well before the first such line. */
  isNew: boolean;
  /** The same program's log was read on another master, and none has it lately. */
  isOnlyHere: boolean;
}

/** An error that has been silent for longer is not about the present trouble. */
const recentMs = 2 * 60_000;
const newMs = 15 * 60_000;
/** How long a log must have gone without an error for it to be new. */
const quietBeforeMs = 60_000;

/** The errors that go on, and are new or only on one master. Those that are both come first, then the most frequent. */
export function unusualErrors(evidence: Evidence): UnusualError[] {
  const { now } = evidence;
  const logs = evidence.each('log-errors').flatMap(({ subject: host, value = [] }) =>
    value.map((log) => ({
      ...log,
      host,
      errors: log.errors.filter(({ lastAt }) => now - lastAt <= recentMs),
    })),
  );
  const all = logs.flatMap(({ host, program, from, errors }) => {
    const peers = logs.filter((other) => other.program === program && other.host !== host);
    const elsewhere = new Set(peers.flatMap((peer) => peer.errors.map(({ template }) => template)));
    // Only the controller that leads does any work, so its errors are always its own.
    const isComparable = peers.length > 0 && !/controller|scheduler/.test(program);
    return errors.map((error) => ({
      ...error,
      host,
      program,
      isNew: now - error.firstAt <= newMs && error.firstAt - (from ?? Infinity) >= quietBeforeMs,
      isOnlyHere: isComparable && !elsewhere.has(error.template),
    }));
  });
  const score = ({ isNew, isOnlyHere }: UnusualError): number => Number(isNew) + Number(isOnlyHere);
  return all.filter((error) => score(error) > 0).sort((a, b) => score(b) - score(a) || b.count - a.count);
}

const components: Partial<Record<Program, Component>> = {
  etcd: 'etcd',
  kernel: 'host',
  'kube-controller-manager': 'controller',
  'kube-scheduler': 'controller',
};

/** Fewer lines are a hiccup. */
const fewestLines = 3;

export function logClues({ evidence, topology, now }: Measurements): Clue[] {
  return unusualErrors(evidence).map(({ host, program, count, firstAt, quote, isOnlyHere }) => {
    const name = labelOf(topology, host);
    const where = `${program} on ${name}${isOnlyHere ? ' alone' : ''}`;
    const component = components[program] ?? 'apiserver';
    const lack = count >= fewestLines ? lackIn(quote) : undefined;
    // A controller also logs the errors of what it works on, such as volumes.
    const isOwn = lack?.component !== 'client' && (component !== 'controller' || !lack?.component);
    return {
      question: 'logged',
      component,
      ...(isOwn && lack && { ...lack, isLead: true }),
      hosts: [name],
      text: `${where}, ${howOften(count)} in the last ${duration(now - firstAt)}: "${quote}"`,
    };
  });
}
