import { clearIf, notMeasured } from '../../core/verdict.ts';
import type { Assess } from '../../core/verdict.ts';
import { routePhrase } from './phrases.ts';

export const assessBalancer: Assess = ({ window, evidence }) => {
  if (evidence.value('new-connections', 'cluster')?.inCluster)
    return notMeasured([
      "a pod reaches the API servers through the kubernetes Service: give planeprobe a kubeconfig with the balancer's address",
    ]);
  const balancer = window.routes.find(({ to }) => to === 'balancer');
  if (!balancer?.connections)
    return { state: 'inconclusive', because: 'No connection came as far as the balancer.', gaps: [] };
  const { failed, slow, lost, connections, backends } = balancer;
  const servers = window.apiServers.length;
  // A balancer may choose at random.
  const enough = backends.length >= servers || connections >= 4 * servers;
  return clearIf(
    failed + slow + lost === 0,
    `${routePhrase(balancer)}.`,
    enough ? [] : ['too few connections to have met every backend'],
    ["tested with small requests over new connections, from planeprobe's host alone"],
  );
};
