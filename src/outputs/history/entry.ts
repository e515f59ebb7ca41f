import type { DiagnosisInput } from '../../core/input.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Round } from '../../core/round.ts';
import { findingTypes } from '../../features/features.ts';
import type { Traits } from './tracked.ts';
import type { Added } from './documents.ts';
import type { Reading } from './points.ts';
import { readingsOf } from './signals.ts';

/** One round, as history takes it. */
export interface Entry {
  at: number;
  intervalMs: number;
  /** The round before it was handed to history by this process, on time. */
  follows: boolean;
  /** Its diagnosis differs from that round's. */
  changed: boolean;
  report: ClusterReport;
  /** These two are taken here, so that history's thread need not load the features. */
  readings: Reading[];
  traits: Traits;
  added: Added;
  /** The whole window is large, so it comes only after a break or a change, and every quarter of an hour. */
  input: DiagnosisInput | null;
}

const windowEveryMs = 900_000;
/** A round in which calls run out of time ends this much later than a healthy one. */
const slowRoundMs = 15_000;

/** Turns one cluster's rounds into entries. */
export class Entries {
  #last: { at: number; diagnosis: string; windowAt: number } | null = null;

  next({ input, added, report }: Round, target: string, intervalMs: number): Entry {
    const at = Math.round(input.now);
    const last = this.#last;
    const diagnosis = diagnosisOf(report);
    const follows = last !== null && at > last.at && at - last.at <= 2 * intervalMs + slowRoundMs;
    const changed = !follows || diagnosis !== last.diagnosis;
    const whole = changed || at - last.windowAt >= windowEveryMs;
    this.#last = { at, diagnosis, windowAt: whole ? at : last.windowAt };
    return {
      at,
      intervalMs,
      follows,
      changed,
      report,
      readings: readingsOf(report),
      traits: traitsOf(report),
      added: { target, topology: input.topology, observations: added },
      input: whole ? input : null,
    };
  }

  /** The last entry was not stored, so the next one stands alone. */
  lost(): void {
    this.#last = null;
  }
}

export function traitsOf({ findings }: ClusterReport): Traits {
  return Object.fromEntries(
    findings.map(({ id }) => {
      const { impact, looksBackOn } = findingTypes[id] ?? {};
      return [id, { outage: impact === 'outage', looksBackOn }];
    }),
  );
}

/** Equal for two reports with the same status and findings. */
export function diagnosisOf({ status, findings }: ClusterReport): string {
  const each = findings.map(({ id, subject, severity, role, cleanRounds }) =>
    JSON.stringify([id, subject, severity, role, cleanRounds > 0]),
  );
  return [status, ...each.sort()].join();
}
