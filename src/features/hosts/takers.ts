// When a host is short of something: which process, unit or pod takes it.
import { z } from 'zod';
import type { Clue } from '../../core/clue.ts';
import { maybeText } from '../../core/fields.ts';
import { bytes, percent } from '../../core/format.ts';
import { sum } from '../../core/numbers.ts';
import type { Measurements } from '../../core/rule.ts';
import { hostLabel } from '../../core/topology.ts';

const taker = z.object({ command: z.string(), owner: maybeText, amount: z.number() });
const use = z.object({ total: z.number(), top: z.array(taker) });
type Use = z.infer<typeof use>;

/** In percent of a core, in bytes, and in bytes a second. */
export const takersKind = z.object({ cpu: use, memory: use, disk: use });
type Takers = z.infer<typeof takersKind>;

interface Counts {
  command: string;
  parent: string;
  ticks: number;
  pages: number;
  diskBytes: number;
}

const pageBytes = 4096;

function countsOf(sample: string): Map<string, Counts> {
  const all = new Map<string, Counts>();
  for (const { groups = {} } of sample.matchAll(/^(?<pid>\d+) \((?<command>.*)\) (?<rest>.*)/gm)) {
    const { pid = '', command = '', rest = '' } = groups;
    // Counted from the third field. The time of children that have ended counts too: a loop of short jobs has no other.
    const fields = rest.split(' ').map(Number);
    all.set(pid, {
      command,
      parent: String(fields[1]),
      ticks: sum(fields.slice(11, 15)),
      pages: fields[21] ?? 0,
      diskBytes: 0,
    });
  }
  for (const { groups = {} } of sample.matchAll(/^(?<pid>\d+)\/io:\w+: (?<count>\d+)/gm)) {
    const counts = all.get(groups.pid ?? '');
    if (counts) counts.diskBytes += Number(groups.count);
  }
  return all;
}

function ownerOf(group: string): string | null {
  const pod = /pod(?<uid>[0-9a-f]{8})[-_]/.exec(group)?.groups?.uid;
  if (pod) return `the pod whose UID begins with ${pod}`;
  const unit = /\/(?<unit>[\w@.-]{1,80}\.(?:service|scope))(?:\/[^/.]*)*$/.exec(group)?.groups?.unit;
  return unit ? `the unit ${unit}` : null;
}

/** The output of the `takers` verb. */
export function readTakers(text: string): Takers {
  const [, first = '', second = ''] = text.split(/^sample /m);
  const [before, after] = [countsOf(first), countsOf(second)];
  // A child that ends hands its whole life's time to its parent.
  for (const [pid, { parent, ticks }] of before) {
    const parentCounts = after.has(pid) ? undefined : after.get(parent);
    if (parentCounts) parentCounts.ticks -= ticks;
  }
  const seconds = Math.max(1, Number.parseFloat(second) - Number.parseFloat(first) || 1);
  const owners = new Map<string, string | null>();
  for (const { groups = {} } of second.matchAll(/^(?<pid>\d+)\/cgroup:(?<group>.*)/gm))
    owners.set(groups.pid ?? '', owners.get(groups.pid ?? '') ?? ownerOf(groups.group ?? ''));

  const useOf = (amountOf: (now: Counts, earlier: Counts) => number): Use => {
    const byName = new Map<string, z.infer<typeof taker>>();
    for (const [pid, now] of after) {
      const [earlier, owner = null] = [before.get(pid), owners.get(pid)];
      const entry = byName.get(`${now.command} ${owner ?? ''}`) ?? { command: now.command, owner, amount: 0 };
      if (earlier) entry.amount += Math.max(0, Math.round(amountOf(now, earlier)));
      byName.set(`${now.command} ${owner ?? ''}`, entry);
    }
    const all = [...byName.values()].filter(({ amount }) => amount > 0).sort((a, b) => b.amount - a.amount);
    return { total: sum(all.map(({ amount }) => amount)), top: all.slice(0, 3) };
  };
  return {
    cpu: useOf((now, earlier) => (now.ticks - earlier.ticks) / seconds),
    memory: useOf(({ pages }) => pages * pageBytes),
    disk: useOf((now, earlier) => (now.diskBytes - earlier.diskBytes) / seconds),
  };
}

/** A master is there to run these, and sshd runs this very probe. The kernel cuts a name at 15 characters. */
const ofControlPlane = /^(?:etcd|kube-(?:apiserver|controller|scheduler)|k3s-server|sshd.*)$/;

const wording = {
  cpu: { name: 'CPU', least: 10, format: (amount: number) => `${percent(amount)} of a core` },
  memory: { name: 'memory', least: 2e8, format: bytes },
  disk: { name: 'disk traffic', least: 1e5, format: (amount: number) => `${bytes(amount)} a second` },
} as const;

export function takerClues({ evidence, topology, round }: Measurements): Clue[] {
  return evidence.each('host-takers').flatMap(({ subject, value }) => {
    const host = hostLabel(topology, subject);
    const master = round.masters.find(({ address }) => address === subject);
    const isShort = {
      cpu: (master?.cpu?.pressurePercent ?? 0) >= 20 || (master?.etcd?.cpuWaitPercent ?? 0) >= 20,
      memory: (master?.memory?.pressurePercent ?? 0) >= 1,
      disk: round.members.some(({ address, fsync }) => address === subject && (fsync?.meanMs ?? 0) >= 20),
    };
    return (['cpu', 'memory', 'disk'] as const).flatMap((resource): Clue[] => {
      const { name, least, format } = wording[resource];
      const { top: [first] = [], total = 0 } = value?.[resource] ?? {};
      if (!first || first.amount < least || !isShort[resource]) return [];
      const who = first.owner ? `${first.command}, in ${first.owner},` : first.command;
      const text = `On ${host}, ${who} takes the most ${name}: ${format(first.amount)}, ${percent((100 * first.amount) / total)} of all that is used`;
      const decisive = !ofControlPlane.test(first.command) && first.amount * 2 >= total;
      return [{ question: 'unusual', component: 'host', resource, hosts: [host], text, decisive }];
    });
  });
}
