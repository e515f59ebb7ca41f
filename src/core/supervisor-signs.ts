import type { Detection, Rule, Situation } from './rule.ts';
import type { Measured } from './observation.ts';
import { timestamp } from './words.ts';
import { duration, plural } from './format.ts';

const quietMs = 2 * 60_000;

function periods({ evidence }: Situation): Measured<'supervisor-log'>[] {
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
          `from ${timestamp(from).replace(' UTC', '')} to ${timestamp(to).replace(' UTC', '')} by the journal's clock`,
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
export const supervisorLostNetwork: Rule = (situation) =>
  periods(situation)
    .filter((period) => kindsOfSign(period) > 1)
    .map((period): Detection => ({
      id: 'node-network-lost',
      subject: period.subject,
      severity: 'warning',
      proof: kindsOfSign(period) > 2 ? 'confirmed' : 'unconfirmed',
      summary: `${period.subject} lost its network: several unrelated connections failed together.`,
      evidence: phrases(period),
      next: "Read the kernel's and the network manager's journal of that host for the same minutes: link, DHCP lease, routes.",
    }));

export const supervisorTimeouts: Rule = (situation) =>
  periods(situation)
    .filter((period) => kindsOfSign(period) === 1 && period.value.etcdTimeouts)
    .map((period): Detection => ({
      id: 'etcd-unreachable',
      subject: period.subject,
      severity: (period.value.etcdTimeouts?.count ?? 0) > 1 ? 'warning' : 'info',
      proof: 'indirect',
      summary: `On ${period.subject}, the local etcd did not answer in time. This alone does not say why.`,
      evidence: [...phrases(period), 'a long defrag does this, and so does a lost network'],
      next: "Add etcd's log and the host's whole journal for the same minutes.",
    }));
