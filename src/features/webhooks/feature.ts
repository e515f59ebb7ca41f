import type { Feature } from '../feature.ts';
import { serviceFigures } from './figures.ts';
import { webhookMapping } from './mapping.ts';
import { measureWebhooks } from './measure.ts';
import type { WebhooksFacts } from './measure.ts';
import { webhookKinds } from './observations.ts';
import { webhookSettings } from './probes.ts';
import { webhookFaults, webhookOutcomes } from './rules.ts';
import { assessWebhooks, hasWebhooks } from './suspects.ts';
import { webhookMetrics, webhooksSection } from './view.ts';

const thresholds = {
  slowWebhookMs: [500, "A webhook's mean call: half of the 1 s that Kubernetes allows a whole write"],
  webhookFailedPercent: [5, "A webhook's calls that get no valid answer"],
} as const;

/** Bounds the report, its history and the series of the metrics. */
const mostReported = 100;

const common = {
  rule: webhookFaults,
  at: ['service', 'calls'],
  implicates: ['webhooks'],
  restsOn: ['webhook-calls'],
} as const;

const findings = {
  'webhook-failing': { ...common, impact: 'outage' },
  'webhook-slow': { ...common, impact: 'latency' },
} as const;

const suspects = {
  webhooks: {
    name: 'webhooks',
    covers: { component: 'service' },
    applies: hasWebhooks,
    assess: assessWebhooks,
    restsOn: ['webhook-calls'],
    needs: { access: "the API servers' /metrics", paste: 'two readings of `kubectl get --raw /metrics`' },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof webhookKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Suspects extends Readonly<typeof suspects> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    /** Null without an API server's metrics. */
    webhooks: WebhooksFacts | null;
  }
}

export const webhooks: Feature = {
  kinds: webhookKinds,
  probes: [webhookSettings],
  mappings: [webhookMapping],
  thresholds,
  outcomes: webhookOutcomes,
  figures: serviceFigures,
  findings,
  suspects,
  summarize: (measurements) => {
    const facts = measureWebhooks(measurements);
    return { webhooks: facts && { ...facts, all: facts.all.slice(0, mostReported) } };
  },
  needsWindowMs: (report) => (report.webhooks?.settledInSeconds ?? 0) * 1000,
  sections: [webhooksSection],
  metrics: webhookMetrics,
};
