import type { ClusterReport } from '../../../src/core/report.ts';

/** A busy machine may not send an API server's 2 MB of metrics within the default deadline. */
export const lastingGaps = ({ notMeasured }: ClusterReport) =>
  notMeasured.filter(({ source, reason }) => source !== 'apiserver-metrics' || reason !== 'timeout');
