// Designed by a model from public reports, with no sight of the source.
// Each comment names the thread that a fault adapts.
import { apiServerFaults } from './apiservers.ts';
import { balancerFaults } from './balancer.ts';
import { clientFaults } from './clients.ts';
import { controllerFaults } from './controllers.ts';
import { etcdFaults } from './etcd.ts';
import { hostFaults } from './hosts.ts';
import { lookAlikes } from './look-alikes.ts';
import { networkFaults } from './network.ts';
import { serviceFaults } from './services.ts';

export const batch3 = [
  ...apiServerFaults,
  ...etcdFaults,
  ...balancerFaults,
  ...serviceFaults,
  ...clientFaults,
  ...controllerFaults,
  ...hostFaults,
  ...networkFaults,
  ...lookAlikes,
];
