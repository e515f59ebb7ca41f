import { namesCause } from '../findings.ts';
import type { Finding, Suspect, SuspectId } from '../report.ts';
import type { Situation } from '../rule.ts';
import { apiserver } from './apiserver.ts';
import { database, requests } from './etcd.ts';
import { cpu, disk, memory } from './hosts.ts';
import { network } from './network.ts';
import type { Assess } from './verdict.ts';

const assessors: [SuspectId, Assess][] = [
  ['network', network],
  ['disk', disk],
  ['cpu', cpu],
  ['memory', memory],
  ['database', database],
  ['requests', requests],
  ['apiserver', apiserver],
];

export function suspectsOf(situation: Situation, findings: Finding[]): Suspect[] {
  const { origin, members, hosts, apiServers } = situation.topology;
  if (origin === 'files' && members.length + hosts.length + apiServers.length === 0) return [];
  return assessors.map(([id, assess]) => {
    const verdict = assess(situation);
    const about = findings.filter(({ suspects, severity }) => suspects.includes(id) && severity !== 'info');
    const accusing = about.filter(namesCause);
    if (accusing.length === 0) {
      return {
        id,
        ...verdict,
        state: about.length > 0 && verdict.state === 'ruled-out' ? 'inconclusive' : verdict.state,
      };
    }
    const doubt = accusing.every(({ role }) => role === 'suspected') ? 'Unconfirmed. ' : '';
    const because =
      doubt +
      accusing
        .slice(0, 3)
        .map(({ summary }) => summary)
        .join(' ');
    return { id, state: 'implicated', because, gaps: verdict.gaps };
  });
}
