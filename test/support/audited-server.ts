import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { faults, startExtensions, startLab } from '../lab/index.ts';
import type { LabOptions } from '../lab/index.ts';

/** A real API server that keeps an audit log, and the means to give it a slow webhook and a flooding client. */
export async function startAuditedServer({ apiserverFlags = [], ...options }: LabOptions) {
  const folder = mkdtempSync(join(tmpdir(), 'planeprobe-audit-'));
  const auditFile = join(folder, 'audit.log');
  const lab = await startLab({
    ...options,
    apiservers: 1,
    apiserverFlags: [...faults.fewSeats, ...faults.auditFlags(auditFile), ...apiserverFlags],
  });
  lab.site.scope.onStop(() => rmSync(folder, { recursive: true, force: true }));
  const extensions = await startExtensions(lab);
  const culprit = await faults.serviceAccount(lab, 'backup', 'sync');
  return {
    lab,
    extensions,
    culprit,
    auditLog: () => readFileSync(auditFile, 'utf8'),
  };
}
