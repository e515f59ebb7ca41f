import { duration, plural } from '../../text/format.ts';
import type { Measured } from '../../observations/observation.ts';
import type { Draft, Rule, Situation } from '../rule.ts';
import { clockTime } from './course.ts';

const quietMs = 2 * 60_000;

function spells({ evidence }: Situation): Measured<'supervisor-log'>[] {
  return evidence.each('supervisor-log').filter((item) => item.value !== undefined);
}

function phrases({ from, to, value }: Measured<'supervisor-log'>): string[] {
  const signs = [
    [value.etcdTimeouts, 'timeout', 'asking its own etcd'],
    [value.tunnelLosses, 'failure', 'of a tunnel to another node'],
    [value.lookupFailures, 'failure', 'of name resolution'],
  ] as const;
  const quiet = (value.endsAt ?? 0) - to;
  return [
    ...signs.flatMap(([sign, noun, what]) =>
      sign ? [`${plural(sign.count, noun)} ${what} (${sign.cite})`] : [],
    ),
    ...(value.dated
      ? [
          `from ${clockTime(from).replace(' UTC', '')} to ${clockTime(to).replace(' UTC', '')} by the journal's clock`,
          quiet > quietMs
            ? `it had ended by the last line, ${duration(quiet)} later`
            : 'not seen to have ended by the last line',
        ]
      : []),
  ];
}

const kindsOfSign = ({ value }: Measured<'supervisor-log'>): number =>
  [value.etcdTimeouts, value.tunnelLosses, value.lookupFailures].filter(Boolean).length;

/** Each sign alone has a harmless cause: a defrag, a restart of another node, a DNS server. Together they do not. */
export const supervisorLostNetwork: Rule = {
  area: 'nodes',
  ids: ['node-network-lost'],
  run: (situation) =>
    spells(situation)
      .filter((spell) => kindsOfSign(spell) > 1)
      .map((spell): Draft => ({
        id: 'node-network-lost',
        subject: spell.subject,
        severity: 'warning',
        role: kindsOfSign(spell) > 2 ? 'cause' : 'suspected',
        summary: `${spell.subject} lost its network: several unrelated connections failed together.`,
        evidence: phrases(spell),
        next: "Read the kernel's and the network manager's journal of that host for the same minutes: link, DHCP lease, routes.",
        weight: 80,
      })),
};

export const supervisorTimeouts: Rule = {
  area: 'control-plane',
  ids: ['etcd-unreachable'],
  run: (situation) =>
    spells(situation)
      .filter((spell) => kindsOfSign(spell) === 1 && spell.value.etcdTimeouts)
      .map((spell): Draft => ({
        id: 'etcd-unreachable',
        subject: spell.subject,
        severity: (spell.value.etcdTimeouts?.count ?? 0) > 1 ? 'warning' : 'info',
        role: 'symptom',
        summary: `On ${spell.subject}, the local etcd did not answer in time. This alone does not say why.`,
        evidence: [...phrases(spell), 'a long defrag does this, and so does a lost network'],
        next: "Add etcd's log and the host's whole journal for the same minutes.",
      })),
};
