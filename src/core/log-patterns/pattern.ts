import type { Severity } from '../report.ts';
import type { FindingId, Proof } from '../rule.ts';

/** A line must hold one phrase of `says`, one of `and`, and none of `unless`, in any letter case. */
export interface LogPattern {
  name: string;
  /** Whose line it is when its format does not tell. */
  log: string;
  /** What it is evidence of. A line that shows progress has none. */
  finding?: FindingId;
  says: readonly string[];
  and?: readonly string[];
  unless?: readonly string[];
  /** For what phrases cannot tell. */
  confirm?: (text: string) => boolean;
  /** Named groups; the first to give a name wins. Each `subject` is counted apart, and `took` is a duration. */
  captures?: readonly RegExp[];
  /** Patterns whose later line shows the end. */
  endedBy?: readonly string[];
  /** It repeats while the trouble lasts, so a log that goes on for this long without it shows the end. */
  quietSeconds?: number;
  /** Raises the finding. Without it, the finding's rule weighs the lines itself. */
  report?: {
    /** `{name}` is a capture or `host`. A part in square brackets is left out if it lacks one. */
    summary: string;
    next: string;
    proof: Proof;
    /** Default: `warning`. */
    severity?: Severity;
    /** Fewer lines are only a note. */
    atLeast?: number;
    /** It counts only with one of these patterns in the same minutes, and is confirmed by all. */
    alongside?: readonly string[];
  };
}
