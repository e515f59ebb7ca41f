// What people call a finding, on the first screen and in the title of an incident.
import { list, plural } from '../../core/format.ts';
import type { Finding } from '../../core/report.ts';
import { componentPhrase, resourceNames } from '../../core/words.ts';
import { titleOf } from './playbooks.ts';

/** History may not know its place. */
type Named = Pick<Finding, 'id'> & Partial<Pick<Finding, 'component' | 'resource'>>;

const shownNames = 3;

export function capitalized(text: string): string {
  return text.startsWith('etcd') ? text : text.charAt(0).toUpperCase() + text.slice(1);
}

export function some(names: string[]): string {
  const more = names.length - shownNames;
  return list(more > 1 ? [...names.slice(0, shownNames), plural(more, 'other')] : names);
}

/** A located fault has no name of its own, so its place stands for one. */
function kindOf({ id, component, resource }: Named): string {
  if (id !== 'fault-located' || !component || !resource) return titleOf(id);
  if (component === 'service') return 'A service that the API server calls';
  const part = componentPhrase(component, null);
  const whole = resource === 'calls' || resource === component;
  return whole ? `Trouble in ${part}` : `${capitalized(resourceNames[resource])} of ${part}`;
}

/** Such as "Slow disk under etcd: master-1". `join` lists the subjects. */
export function findingName(finding: Named, subjects: string[], cluster: string, join = some): string {
  const own = subjects.filter((subject) => subject !== cluster && subject !== '');
  return own.length === 0 ? kindOf(finding) : `${kindOf(finding)}: ${join(own)}`;
}
