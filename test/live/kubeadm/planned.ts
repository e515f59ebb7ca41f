import { test } from 'vitest';
import type { KubeadmLab } from '../../lab/index.ts';
import { preflightRefuses, wipedMasterIsReplaced } from './planned-work.ts';

/** It gives a master a new identity, so it runs last. */
export function plannedWork(lab: () => KubeadmLab) {
  const slow = { timeout: 900_000 };
  test('preflight refuses a second master, and one that would not start again', slow, () =>
    preflightRefuses(lab()),
  );
  test('a wiped master is replaced by the approved script, and no write is lost', slow, () =>
    wipedMasterIsReplaced(lab()),
  );
}
