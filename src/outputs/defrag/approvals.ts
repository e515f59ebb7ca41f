import { mkdir, readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { z } from 'zod';
import { codeOf, InputError, messageOf } from '../../core/errors.ts';
import { iso } from '../../core/format.ts';
import { nothingSeen } from './progress.ts';
import type { Seen } from './progress.ts';
import { approvalSchema, seenSchema } from './stored.ts';
import type { Approval, Plan } from './types.ts';

// DATA/approvals/CLUSTER/TIME-ID.json is written once, by `plan approve`. Beside it only `serve` writes
// TIME-ID.progress.json. With one writer for each file, the two commands need no lock.

const lifetimeMs = 24 * 3_600_000;
const approvalName = /^\d{8}T\d{9}Z-[\da-f]+\.json$/;

export interface Stored {
  file: string;
  approval: Approval;
  seen: Seen;
}

function folderOf(dataDir: string, cluster: string): string {
  return join(dataDir, 'approvals', cluster);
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

/** Returns the file's path. Earlier approvals stay, as a record. */
export async function saveApproval(dataDir: string, approval: Approval): Promise<string> {
  const { approvedAt, plan } = approval;
  const file = join(folderOf(dataDir, plan.cluster), `${approvedAt.replace(/[-:.]/g, '')}-${plan.id}.json`);
  await write(file, approval);
  return file;
}

export async function latestApproval(dataDir: string, cluster: string): Promise<Stored | undefined> {
  const folder = folderOf(dataDir, cluster);
  const names = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw new InputError(`Cannot read ${folder}: ${messageOf(error)}`);
  });
  const name = names
    .filter((each) => approvalName.test(each))
    .sort()
    .at(-1);
  if (!name) return undefined;
  const file = join(folder, name);
  const approval = await read(file, approvalSchema);
  if (!approval) return undefined;
  const { actuals, done } = (await read(progressFile(file), seenSchema)) ?? nothingSeen;
  return { file, approval, seen: { actuals, done } };
}

export function saveSeen({ file }: Stored, seen: Seen): Promise<void> {
  return write(progressFile(file), { schemaVersion: 1, ...seen });
}
