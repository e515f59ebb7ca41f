// Designed by a model from public reports, with no sight of the source. Each comment names the thread that a fault adapts.
import { apiServerFaults } from './apiservers.ts';
import { controllerFaults } from './controllers.ts';
import { etcdFaults } from './etcd.ts';
import { lookAlikes } from './look-alikes.ts';
import { networkFaults } from './network.ts';
import { serviceFaults } from './services.ts';

export const batch1 = [
  ...serviceFaults,
  ...apiServerFaults,
  ...controllerFaults,
  ...etcdFaults,
  ...networkFaults,
  ...lookAlikes,
];
