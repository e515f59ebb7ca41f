import type { Observation, Value } from '../../../core/observation.ts';
import { parseLogEntry } from '../../../parse/log-entry.ts';
import { Latest } from '../../../parse/latest.ts';
import { cite, type Reader } from '../../../parse/reader.ts';

type Signs = Omit<Value<'supervisor-log'>, 'dated' | 'endsAt'>;

const signatures: [keyof Signs, RegExp][] = [
  [
    'etcdTimeouts',
    /Failed to check local etcd status for learner management: .{0,200}context deadline exceeded/i,
  ],
  [
    'tunnelLosses',
    /(?:remotedialer|Failed to connect to proxy|Error writing ping).{0,400}(?:websocket: close 1006|i\/o timeout|no route to host|network is unreachable)/i,
  ],
  [
    'lookupFailures',
    /Temporary failure (?:in name resolution|resolving)|Could not resolve host|lookup \S{1,253}(?: on \S+)?: .{0,200}(?:i\/o timeout|server misbehaving|Try again|network is unreachable)/i,
  ],
];

/** Signs further apart than this belong to different spells of trouble. */
const spellGapMs = 10 * 60_000;

interface Spell {
  from: number | null;
  to: number | null;
  signs: Signs;
}

interface Journal {
  name: string;
  endsAt: number | null;
  current: Spell | null;
  /** The latest of those with the most kinds of sign. */
  worst: Spell | null;
}

const kindsIn = (spell: Spell | null): number => Object.values(spell?.signs ?? {}).filter(Boolean).length;

/** What RKE2 and k3s log themselves. The etcd and kubelet lines in the same journal have their own readers. */
export const supervisorLogReader: Reader = {
  understands: 'RKE2 and k3s journals',
  start: (clock) => {
    const journals = new Latest<Journal>();
    return {
      line: (line) => {
        const { text, unit, host, block } = line;
        const sign = signatures.find(([, pattern]) => pattern.test(text))?.[0];
        const isOwn =
          (text.startsWith('time="') && /^(?:rke2|k3s)/.test(unit ?? '')) ||
          (sign !== undefined && sign !== 'lookupFailures');
        const name = host ?? block.file;
        if (!isOwn && !sign && !journals.get(name)) return undefined;
        const journal = journals.get(name) ?? { name, endsAt: null, current: null, worst: null };
        journals.set(name, journal);
        // Other units have only the journal's time, which has no zone, so that is the one to compare.
        const at = line.at ?? (sign || isOwn ? parseLogEntry(line, clock)?.at : null) ?? null;
        if (at !== null) journal.endsAt = Math.max(at, journal.endsAt ?? at);
        if (sign) note(journal, sign, at, cite(line));
        return isOwn || (sign && kindsIn(journal.current) > 1) ? 'RKE2 or k3s journal' : undefined;
      },
      finish: ({ now }) =>
        journals.all().flatMap(({ name, endsAt, worst }): Observation[] => {
          const decisive = worst?.signs.etcdTimeouts ?? worst?.signs.tunnelLosses;
          if (!worst || !decisive) return [];
          const value = { ...worst.signs, dated: worst.from !== null, endsAt };
          return [
            {
              kind: 'supervisor-log',
              subject: name,
              from: worst.from ?? now,
              to: worst.to ?? now,
              source: decisive.cite,
              value,
            },
          ];
        }),
    };
  },
};

function note(journal: Journal, sign: keyof Signs, at: number | null, place: string): void {
  const { current } = journal;
  const isNear =
    current &&
    (at === null || (at >= (current.from ?? at) - spellGapMs && at <= (current.to ?? at) + spellGapMs));
  const spell = isNear
    ? current
    : { from: at, to: at, signs: { etcdTimeouts: null, tunnelLosses: null, lookupFailures: null } };
  if (at !== null)
    Object.assign(spell, { from: Math.min(at, spell.from ?? at), to: Math.max(at, spell.to ?? at) });
  (spell.signs[sign] ??= { count: 0, cite: place }).count++;
  journal.current = spell;
  if (kindsIn(spell) >= kindsIn(journal.worst)) journal.worst = spell;
}
