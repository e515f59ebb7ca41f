import type { Clue } from '../../core/clue.ts';
import { lackIn } from '../../core/error-words.ts';
import type { Resource } from '../../core/graph.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';

const stopsCommands: (Resource | undefined)[] = ['process', 'memory'];

/** A host that cannot run planeprobe's own commands may say what it lacks. */
export function failureClues({ evidence, topology }: Measurements): Clue[] {
  const failed = evidence.current().filter(({ missing }) => missing?.reason === 'failed');
  return topology.hosts.flatMap(({ address }): Clue[] => {
    const details = failed
      .filter(({ subject }) => subject === address)
      .map(({ missing }) => missing?.detail ?? '');
    const detail = details.find((it) => stopsCommands.includes(lackIn(it)?.resource));
    if (detail === undefined) return [];
    const host = labelOf(topology, address);
    const text = `${host} fails to run a command of planeprobe's: "${detail}"`;
    return [{ question: 'unusual', component: 'host', ...lackIn(detail), hosts: [host], isLead: true, text }];
  });
}
