import type { PlanView } from '../../defrag/types.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import type { HistoryView } from '../../history/types.ts';
import type { Part } from './html.ts';

/** What a section may draw on beside the cluster's report. */
export interface Context {
  /** A route in the service, an anchor in a single file. */
  playbookLink: (id: string) => string;
  history?: HistoryView | null;
  plan?: PlanView | null;
  /** The past moment that the page shows. */
  at?: number;
}

export interface Section {
  /** Its anchor. */
  id: string;
  title: string;
  body: Part;
  /** Takes the whole width of a wide screen, not half. */
  wide?: boolean;
}

/** Undefined when there is nothing to show. */
export type SectionOf = (cluster: ClusterReport, context: Context) => Section | undefined;
