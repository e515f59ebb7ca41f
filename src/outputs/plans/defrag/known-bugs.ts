import { list } from '../../../core/format.ts';

/** From etcd's changelogs. `fixedIn` gives, for each 3.x series that had the bug, the patch that ended it. */
const bugs: { harm: string; fixedIn: Partial<Record<number, number>> }[] = [
  { harm: 'corruption during a defrag', fixedIn: { 4: 4 } },
  { harm: 'lost writes if the member is killed', fixedIn: { 5: 3 } },
  { harm: 'unequal revisions after a crash during a defrag', fixedIn: { 5: 6 } },
  { harm: 'a panic after a failed defrag', fixedIn: { 4: 35, 5: 17 } },
  {
    harm: 'corruption if a lagging member gets a snapshot during its defrag',
    fixedIn: { 4: 38, 5: 23, 6: 5 },
  },
];

function parseVersion(version: string | null): { minor: number; patch: number } | undefined {
  const { minor, patch } = /^v?3\.(?<minor>\d+)\.(?<patch>\d+)/.exec(version ?? '')?.groups ?? {};
  return minor && patch ? { minor: Number(minor), patch: Number(patch) } : undefined;
}

/** What is known against a version, or undefined if nothing is. */
export function knownBugs(version: string | null): string | undefined {
  const parsed = parseVersion(version);
  if (!parsed) return 'was not checked for known defrag bugs';
  const open = bugs.flatMap(({ harm, fixedIn }) => {
    const fix = fixedIn[parsed.minor];
    return fix !== undefined && parsed.patch < fix ? `${harm} (fixed in 3.${parsed.minor}.${fix})` : [];
  });
  if (open.length === 0) return undefined;
  return `has ${open.length === 1 ? 'a known defrag bug' : 'known defrag bugs'}: ${list(open)}`;
}
