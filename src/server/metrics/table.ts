import { diagnosisMetrics } from './diagnosis.ts';
import { etcdMetrics } from './etcd.ts';
import { masterMetrics } from './masters.ts';
import type { Metric } from './metric.ts';
import { nodeMetrics } from './nodes.ts';
import { serviceMetrics } from './service.ts';

/** Every metric that can be exported. docs/metrics.md lists the same, and a test compares the two. */
export const metrics: readonly Metric[] = [
  ...diagnosisMetrics,
  ...etcdMetrics,
  ...masterMetrics,
  ...nodeMetrics,
  ...serviceMetrics,
];

export const metricNames: readonly string[] = metrics.map(({ name }) => name);
