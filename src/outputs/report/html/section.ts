import type { ClusterReport, Finding } from '../../../core/report.ts';
import type { Section } from '../../../core/view.ts';
import type { PlanView } from '../../plans/types.ts';
import type { HistoryView } from '../../history/types.ts';
import type { Part } from './html.ts';

/** What a section may draw on beside the cluster's report. */
export interface Context {
  /** A route in the service, an anchor in a single file. Its commands are for the finding's host. */
  playbookLink: (id: string, cluster?: ClusterReport, finding?: Finding) => string;
  history?: HistoryView | null;
  plan?: PlanView | null;
  /** The past moment that the page shows. */
  at?: number;
}

export interface Card extends Omit<Section, 'blocks'> {
  body: Part;
}
