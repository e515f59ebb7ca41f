import { join } from 'node:path';
import { Daemon } from '../daemon.ts';
import type { Scope } from '../scope.ts';

// Not os.tmpdir(): sessions with different TMPDIRs still share the processors.
const lockFile = '/tmp/planeprobe-lab.lock';

/**
 * Waits until no other lab of hosts runs on this machine, since one would be a fault in the other.
 * Take it first: the janitor then releases it last.
 */
export async function takeLock(scope: Scope): Promise<void> {
  const script = 'exec 9>>"$0"; flock -n 9 || { echo waiting; flock 9; }; echo held; exec sleep infinity';
  const holder = new Daemon(scope, ['sh', '-ec', script, lockFile], { logFile: join(scope.dir, 'lock.log') });
  await holder.until(() => holder.log());
  if (holder.log().includes('waiting'))
    process.stderr.write(`lab: waiting for another lab to release ${lockFile}\n`);
  await holder.until(() => holder.log().includes('held'), { what: lockFile, timeoutMs: 3_600_000 });
}
