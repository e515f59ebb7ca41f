import { delay } from './rules/delay.ts';
import { loss } from './rules/loss.ts';
import { measureLinks } from './measure.ts';
import { assessNetwork } from './suspects.ts';
import { peerSockets } from './probes/peer-sockets.ts';
import { ping } from './probes/ping.ts';
import { throughput } from './probes/throughput.ts';
import { networkReader } from './readers/pasted.ts';
import { networkSection, networkSignals } from './view.ts';
import type { Feature } from '../feature.ts';
import { networkMetrics } from './metrics.ts';
import { thresholds } from './thresholds.ts';

const common = { impact: 'latency', implicates: ['network'] } as const;

const findings = {
  'peer-network-loss': {
    ...common,
    rule: loss,
    restsOn: ['ping'],
    explainedBy: { here: ['master-cpu-starved'] },
  },
  'peer-network-slow': { ...common, rule: delay, restsOn: ['ping', 'throughput'] },
} as const;

const suspects = {
  network: {
    name: 'network',
    assess: assessNetwork,
    restsOn: ['ping', 'throughput'],
    needs: { access: 'SSH to the masters', paste: '`ping` and `iperf3` between the masters' },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
  interface Suspects extends Readonly<typeof suspects> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

export const network: Feature = {
  probes: [ping, peerSockets, throughput],
  readers: [networkReader],
  thresholds,
  measure: (scope) => ({ links: measureLinks(scope) }),
  findings,
  suspects,
  sections: [networkSection],
  metrics: networkMetrics,
  signals: networkSignals,
};
