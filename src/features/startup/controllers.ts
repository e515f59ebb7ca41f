import type { Summaries } from '../../core/registry.ts';
import type { Topology } from '../../core/topology.ts';
import type { Component } from './observations.ts';

type Pods = readonly { component: string; node: string; status: string }[];

/** Whether the API shows the component's pod running on that host. */
export function podRuns({ hosts }: Topology, pods: Pods, component: Component, address: string): boolean {
  const host = hosts.find((it) => it.address === address);
  const own = pods.filter(({ node }) => node === host?.node || node === host?.name);
  return own.some((pod) => pod.component === component && pod.status === 'Running');
}

/** The masters on which a controller's static pod should run, and does not. */
export function withoutController(
  topology: Topology,
  controllers: Summaries['controllers'],
  component: Component,
): string[] {
  const pods = controllers.flatMap((it) => it.pods);
  // Where no controller is a pod, a missing pod says nothing.
  const lapsed = controllers.some(({ name, lease }) => name === component && lease?.state === 'lapsed');
  if (pods.length === 0 && !lapsed) return [];
  const masters = new Set(topology.apiServers.flatMap(({ host }) => host ?? []));
  // A pod's status stands still while its kubelet is stopped, so a lapsed lease overrules it.
  return [...masters].filter((address) => lapsed || !podRuns(topology, pods, component, address));
}
