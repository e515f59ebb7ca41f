import type { Step } from '../types.ts';
import type { Procedure, Site, Target } from './site.ts';

/** What is to be done, and whether it may be, before a distribution's procedure says how. */
export interface Draft {
  title: string;
  why: string;
  blockers: string[];
  warnings: string[];
  /** The masters that its commands name. */
  targets: Target[];
  steps?: ((procedure: Procedure, site: Site) => Step[]) | undefined;
}
