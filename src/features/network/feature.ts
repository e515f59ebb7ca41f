import type { Feature } from '../feature.ts';
import { networkFigures, pairName } from './figures.ts';
import { measureLinks } from './measure.ts';
import { networkMetrics } from './metrics.ts';
import { networkKinds } from './observations.ts';
import { largePackets } from './probes/large-packets.ts';
import { peerSockets } from './probes/peer-sockets.ts';
import { ping } from './probes/ping.ts';
import { throughput } from './probes/throughput.ts';
import { networkReader } from './readers/pasted.ts';
import { delay } from './rules/delay.ts';
import { loss, pingMisleads } from './rules/loss.ts';
import { assessNetwork } from './suspects.ts';
import { thresholds } from './thresholds.ts';
import { networkSection, networkSignals } from './view.ts';

const common = { at: ['network', 'network'], impact: 'latency', implicates: ['network'] } as const;

const findings = {
  'peer-network-loss': {
    ...common,
    rule: loss,
    restsOn: ['ping'],
    explains: { anywhere: ['etcd-no-quorum'] },
  },
  'peer-network-slow': { ...common, rule: delay, restsOn: ['ping', 'throughput'] },
} as const;

const suspects = {
  network: {
    name: 'network',
    covers: { resource: 'network' },
    assess: assessNetwork,
    restsOn: ['ping', 'throughput'],
    needs: { access: 'SSH to the masters', paste: '`ping` and `iperf3` between the masters' },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof networkKinds> {}
  interface Summaries {
    /** The pairs of masters between which a firewall drops or rations ping, so that its loss means nothing. */
    pingFiltered: string[];
  }
  interface Findings extends Readonly<typeof findings> {}
  interface Suspects extends Readonly<typeof suspects> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

export const network: Feature = {
  kinds: networkKinds,
  probes: [ping, largePackets, peerSockets, throughput],
  readers: [networkReader],
  thresholds,
  measure: (scope) => ({ links: measureLinks(scope) }),
  summarize: (measurements) => ({
    pingFiltered: measurements.window.links.filter((link) => pingMisleads(measurements, link)).map(pairName),
  }),
  figures: networkFigures,
  findings,
  suspects,
  sections: [networkSection],
  metrics: networkMetrics,
  signals: networkSignals,
};
