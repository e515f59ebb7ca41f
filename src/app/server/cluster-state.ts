import type { Round } from '../../core/round.ts';

/** What the service knows of one cluster at this moment. */
export interface ClusterState {
  name: string;
  /** Null until the first round ends. */
  round: Round | null;
  /** The latest round is overdue, so it no longer describes the present. */
  stale: boolean;
  /** The time from the latest round to the next one. */
  intervalMs: number;
  roundMs: number | null;
  rounds: number;
  /** Turns that passed while a round was still running. */
  skipped: number;
  /** Rounds that history has committed since the process started, and the time of the last. */
  stored: number;
  lastStoredAt: number | null;
}
