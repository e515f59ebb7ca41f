import { InputError } from '../../../core/errors.ts';
import type { RepairRequest } from '../types.ts';
import { isPlainWord } from './site.ts';

/** As flags, or as the query of `/plan`. */
export interface RepairOptions {
  replace?: string | undefined;
  restore?: boolean | undefined;
  login?: string | undefined;
  lost?: string | undefined;
  from?: string | undefined;
  snapshot?: string | undefined;
  rollBack?: boolean | undefined;
}

function checkSnapshot({ snapshot, rollBack }: RepairOptions): void {
  if (snapshot === undefined) {
    if (rollBack) throw new InputError('--roll-back: name the snapshot to go back to with --snapshot');
  } else if (!snapshot.startsWith('/') || !isPlainWord(snapshot)) {
    throw new InputError(
      "--snapshot: expected the file's full path on the master, of letters, digits and . / : @ + - _",
    );
  }
}

/** Undefined if neither is asked for. */
export function repairRequest(options: RepairOptions): RepairRequest | undefined {
  const { replace, restore, login = 'root', lost = '', from, snapshot, rollBack = false } = options;
  if (!/^\w[\w.-]{0,63}$/.test(login)) throw new InputError('--login: expected the name of an account');
  if (replace !== undefined && restore) throw new InputError('A plan is to replace or to restore, not both');
  if (!restore && (lost || rollBack || (from ?? snapshot) !== undefined))
    throw new InputError('--lost, --from, --snapshot and --roll-back are only for a plan to restore');
  if (replace !== undefined) return { kind: 'replace', master: replace, login };
  if (!restore) return undefined;
  checkSnapshot(options);
  return { kind: 'restore', login, lost: lost.split(/[\s,;]+/).filter(Boolean), from, snapshot, rollBack };
}
