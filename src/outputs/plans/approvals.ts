import { mkdir, readdir, readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { z } from 'zod';
import { codeOf, InputError, messageOf } from '../../core/errors.ts';
import { iso } from '../../core/format.ts';
import type { ClusterReport } from '../../core/report.ts';
import { timestamp } from '../../core/words.ts';
import { nothingSeen } from './defrag/progress.ts';
import type { Seen } from './defrag/progress.ts';
import { approvalSchema, seenSchema, statusSchema } from './stored.ts';
import type { Approval, Plan, ScriptStatus } from './types.ts';

// DATA/approvals/CLUSTER/TIME-ID.json is written once, by `plan approve`. Beside it only `serve` writes
// TIME-ID.progress.json. The script writes TIME-ID.status. With one writer for each file, they need no lock.

const lifetimeMs = 24 * 3_600_000;
/** A running script touches its status every 5 s. */
const heartbeatLostMs = 30_000;
const approvalName = /^\d{8}T\d{9}Z-[\da-f]+\.json$/;

export interface Stored {
  file: string;
  approval: Approval;
  seen: Seen;
}

function folderOf(dataDir: string, cluster: string): string {
  return join(dataDir, 'approvals', cluster);
}

function stampOf(time: string): string {
  return time.replace(/[-:.]/g, '');
}

function progressFile(file: string): string {
  return file.replace(/\.json$/, '.progress.json');
}

async function write(file: string, content: object): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, `${JSON.stringify(content, null, 2)}\n`);
  } catch (error) {
    throw new InputError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}

/** Undefined if there is no such file. */
async function read<T>(file: string, schema: z.ZodType<T>): Promise<T | undefined> {
  let content: unknown;
  try {
    content = JSON.parse(await readFile(file, 'utf8'));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new InputError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  const { data, error } = schema.safeParse(content);
  if (!error) return data;
  const place = error.issues[0]?.path.join('.');
  const cause =
    place === 'schemaVersion' ? 'is not of version 1' : `is damaged${place ? ` at ${place}` : ''}`;
  throw new InputError(`Cannot read ${file}: it ${cause}`);
}

export function approvalOf(plan: Plan, approvedBy: string, now: number): Approval {
  return { schemaVersion: 1, approvedBy, approvedAt: iso(now), expiresAt: iso(now + lifetimeMs), plan };
}

/** Files that root made in a service's data folder would keep the service from writing beside them. */
async function asOwnerOf(folder: string, work: () => Promise<void>): Promise<void> {
  const owner = process.geteuid?.() === 0 ? await stat(folder).catch(() => null) : null;
  if (!owner?.uid) return work();
  const group = process.getegid?.() ?? 0;
  process.setegid?.(owner.gid);
  process.seteuid?.(owner.uid);
  try {
    await work();
  } finally {
    process.seteuid?.(0);
    process.setegid?.(group);
  }
}

/** Returns the file's path. Earlier approvals stay, as a record. */
export async function saveApproval(dataDir: string, approval: Approval): Promise<string> {
  const { approvedAt, plan } = approval;
  const file = join(folderOf(dataDir, plan.cluster), `${stampOf(approvedAt)}-${plan.id}.json`);
  await asOwnerOf(dataDir, () => write(file, approval));
  return file;
}

/** The cluster ID alone does not tell: a restore may change it, a rebuild may keep it, and an outage hides it. */
function isSameCluster(plan: Plan, { clusterId, members }: ClusterReport): boolean {
  // These change the members and the ID on purpose.
  if (plan.kind !== 'defrag') return true;
  const inPlace = members.some(({ endpoint, clientUrl, name }) =>
    plan.members.some(
      (then) =>
        then.endpoint !== null &&
        [endpoint, clientUrl].includes(then.endpoint) &&
        (clusterId === null || name === then.name),
    ),
  );
  // A restore keeps the revision and starts a new raft log. Nothing else puts the revision ahead.
  const restored = members.some(({ revision, raftIndex }) => (revision ?? 0) > (raftIndex ?? Infinity));
  if (clusterId === null || restored) return inPlace || clusterId === plan.clusterId;
  const revision = members.find(({ role }) => role === 'leader')?.revision ?? Infinity;
  // The margin is for a round that is a little older than the plan.
  return clusterId === plan.clusterId && revision >= (plan.position?.revision ?? 0) / 2;
}

/**
 * Newest first: the latest approval, and every earlier one whose script may still run.
 * Several etcd clusters may have gone by one name, and so share a folder.
 */
export async function recentApprovals(dataDir: string, report: ClusterReport): Promise<Stored[]> {
  const folder = folderOf(dataDir, report.name);
  const names = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw new InputError(`Cannot read ${folder}: ${messageOf(error)}`);
  });
  const newestFirst = names
    .filter((each) => approvalName.test(each))
    .sort()
    .reverse();
  const oldestValid = stampOf(iso(Date.parse(report.observedAt) - lifetimeMs));
  const found: Stored[] = [];
  for (const name of newestFirst) {
    if (found.length > 0 && name < oldestValid) break;
    const file = join(folder, name);
    const approval = await read(file, approvalSchema);
    if (!approval || !isSameCluster(approval.plan, report)) continue;
    const { actuals, peakBytes, done } = (await read(progressFile(file), seenSchema)) ?? nothingSeen;
    found.push({ file, approval, seen: { actuals, peakBytes, done } });
  }
  return found;
}

export function saveSeen({ file }: Stored, seen: Seen): Promise<void> {
  return write(progressFile(file), { schemaVersion: 1, ...seen });
}

/** Null where the script runs on another host. The rounds then tell what they can, so a bad file is no error. */
export async function scriptStatus({ file }: Stored, now: number): Promise<ScriptStatus | null> {
  const path = file.replace(/\.json$/, '.status');
  const [text, about] = await Promise.all([readFile(path, 'utf8'), stat(path)]).catch(
    () => ['', null] as const,
  );
  const status = statusSchema.safeParse(text.split('\n').slice(0, 6)).data;
  if (!status || !about) return null;
  if (!isRunning(status) || now - about.mtimeMs < heartbeatLostMs) return status;
  return {
    ...status,
    state: 'stopped',
    reason: `It has given no sign of life since ${timestamp(iso(about.mtimeMs))}: it was killed or suspended, or its host went down.`,
    next: 'Look at its terminal. Its last command may still be at work, so run planeprobe check before you run the script again.',
  };
}

export function isRunning(status: ScriptStatus | null): boolean {
  return status !== null && status.state !== 'stopped' && status.state !== 'finished';
}
