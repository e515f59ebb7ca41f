import type { Severity } from '../report.ts';
import type { FindingId, Proof } from '../rule.ts';

/** A line must hold one phrase of `says`, one of `and`, and none of `unless`, in any letter case. */
export interface LogPattern {
  name: string;
  /** Whose line it is when its format does not tell. */
  log: string;
  /** What it is evidence of. A harmless line has none. */
  finding?: FindingId;
  /** It shows the program at work, without which a log is never OK. */
  healthy?: boolean;
  says: readonly string[];
  and?: readonly string[];
  unless?: readonly string[];
  /** For what phrases cannot tell. */
  confirm?: (text: string) => boolean;
  /** Named groups; the first to give a name wins. Each `subject` or `group` is counted apart; `took` and `ms` are durations. */
  captures?: readonly RegExp[];
  /** Patterns whose later line shows the end. */
  endedBy?: readonly string[];
  /** It repeats while the trouble lasts, so a log that goes on for this long without it shows the end. */
  quietSeconds?: number;
  /** Raises the finding. Without it, the finding's rule weighs the lines itself. */
  report?: {
    /**
     * `{name}` is a capture, or `program`, `host`, `source` or `times`. A part in square brackets is left out if it
     * lacks one. `{name:}` must be there, but is not shown.
     */
    summary: string;
    next: string;
    proof: Proof;
    /** Default: `warning`. */
    severity?: Severity;
    /** Fewer lines in a burst are only a note, if they ended or the log also shows health; or `always`. */
    atLeast?: number;
    always?: true;
    /** Fewer lines make it a symptom. */
    provenAt?: number;
    /** It says little by itself, so it is only a note beside a finding that says more. */
    fallback?: true;
    /** It counts only with one of these patterns in the same minutes, and is confirmed by all. */
    alongside?: readonly string[];
  };
}
