import { databaseSection } from './database.ts';
import { findingsSection, gapsSection, suspectsSection } from './findings.ts';
import { historySection, incidentsSection } from './history.ts';
import { inputsSection } from './inputs.ts';
import { mastersSection, memorySection, requestsSection, restartsSection } from './masters.ts';
import { networkSection } from './network.ts';
import { nodesSection } from './nodes.ts';
import { planSection } from './plan.ts';
import type { SectionOf } from './section.ts';
import { provisioningSection } from './provisioning.ts';

/** Below the verdict, in this order. */
export const sections: SectionOf[] = [
  findingsSection,
  suspectsSection,
  mastersSection,
  databaseSection,
  networkSection,
  requestsSection,
  restartsSection,
  memorySection,
  nodesSection,
  provisioningSection,
  historySection,
  incidentsSection,
  planSection,
  gapsSection,
  inputsSection,
];
