import { apiBlindSpot } from '../../core/gaps.ts';
import type { Feature } from '../feature.ts';
import { provisioningKinds } from './observations.ts';
import { clusterApiProbe } from './probes/cluster-api.ts';
import { clusterApiReader } from './readers/cluster-api.ts';
import { kubesprayReader } from './readers/kubespray.ts';
import { capiRule } from './rules/capi-rule.ts';
import { provisioningFacts, provisioningSummaries } from './rules/facts.ts';
import type { ProvisioningFacts } from './rules/facts.ts';
import { kubesprayRule } from './rules/kubespray-rule.ts';
import { provisioningSection } from './view.ts';

const thresholds = {
  capiStallMinutes: [
    15,
    "A Machine's time at one layer: above a MachineHealthCheck's default of 10 to start",
  ],
  capiErrorMinutes: [5, 'The same once a condition names an error, such as Unschedulable or no CNI'],
} as const;

const provisioner = { area: 'provisioning', at: ['provisioner', 'config'] } as const;
const capi = { ...provisioner, rule: capiRule, restsOn: ['capi-objects'] } as const;
const kubespray = { ...provisioner, rule: kubesprayRule } as const;

const findings = {
  'capi-template-invalid': { ...capi, impact: 'outage' },
  'capi-machine-stalled': { ...capi, impact: 'latency' },
  'capi-reconcile-failing': { ...capi, impact: 'risk' },
  'kubespray-half-built': { ...kubespray, impact: 'outage', explains: { here: ['kubespray-failed'] } },
  'kubespray-failed': { ...kubespray, impact: 'outage' },
  'kubespray-unfinished': { ...kubespray, impact: 'risk' },
  'kubespray-new-changes': { ...kubespray, impact: 'risk' },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof provisioningKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    /** Null without Cluster API or a kubespray log. */
    provisioning: ProvisioningFacts | null;
  }
}

export const provisioning: Feature = {
  kinds: provisioningKinds,
  probes: [clusterApiProbe],
  readers: [clusterApiReader, kubesprayReader],
  thresholds,
  outcomes: ({ evidence, limits, past, topology }) => {
    const facts = past ? provisioningFacts(evidence, limits) : null;
    const common = {
      part: 'provisioning',
      subject: topology.cluster,
      state: facts?.conclusive ? 'ok' : 'unknown',
      ms: null,
    } as const;
    return provisioningSummaries(facts).map((summary) => ({ ...common, detail: summary.replace(/\.$/, '') }));
  },
  uncovered: (measurements) =>
    measurements.evidence.each('capi-objects').some(({ missing }) => missing)
      ? [
          apiBlindSpot(measurements, {
            what: 'Cluster API',
            kind: 'capi-objects',
            grant: "list Cluster API's objects",
          }),
        ]
      : [],
  findings,
  summarize: ({ evidence, limits }) => ({ provisioning: provisioningFacts(evidence, limits) }),
  sections: [provisioningSection],
};
