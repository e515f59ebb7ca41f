import { number } from '../../../../core/format.ts';
import { quoted, type Sign } from '../../../../core/log-signs.ts';
import type { NodeCase } from '../cases.ts';
import { isReporting, runs, signOf } from './cause.ts';
import type { Cause, CauseFinder } from './cause.ts';

export function pingLine({ ping }: NodeCase): string | undefined {
  if (!ping) return undefined;
  const answered = `It answered ${number(ping.received)} of ${number(ping.sent)} pings from ${ping.from}`;
  if (ping.received > 0 || ping.wellNodeAnswers === null) return `${answered}.`;
  return ping.wellNodeAnswers
    ? `${answered}, while a Ready node answers.`
    : `${answered}, but neither does a Ready node, so ping may be filtered.`;
}

/** The kubelet, SSH and ping all get no answer. A host that refuses SSH is still up. */
export const hostGone: CauseFinder = (node) => {
  const { state, hostMissing, ping, name } = node;
  if (state !== 'silent' || !hostMissing || !['timeout', 'unreachable'].includes(hostMissing.reason))
    return undefined;
  // One verb can hang on a host that answers the others.
  if (node.log ?? node.certificates ?? ping?.received) return undefined;
  const sure = ping?.wellNodeAnswers === true;
  return {
    id: 'node-network-lost',
    proof: sure ? 'confirmed' : 'unconfirmed',
    summary: `${name} ${sure ? 'is' : 'may be'} cut off from the network, or powered off.`,
    evidence: [
      `Its kubelet is silent, and SSH fails too: ${hostMissing.detail}.`,
      pingLine(node),
      !sure && 'A firewall between planeprobe and this node would look the same.',
    ],
    next: "Open the machine's console, and check its power, link and address. Save its logs before any reboot.",
  };
};

function cutOffFromApi(node: NodeCase, sign: Sign, past: boolean): Cause {
  // A starved kubelet times out too, so a timeout alone is no proof.
  const noPing = node.ping?.received === 0 && node.ping.wellNodeAnswers !== false;
  const cutOff = sign.name === 'no-route' || /dial tcp \S+ i\/o timeout/i.test(sign.line) || noPing;
  return {
    id: 'node-network-lost',
    proof: !past && cutOff ? 'confirmed' : 'unconfirmed',
    summary: `The kubelet on ${node.name} is running, but ${cutOff ? 'is' : 'may be'} cut off from the API server.`,
    evidence: [
      ...quoted(sign),
      pingLine(node),
      !cutOff && 'A node short of CPU or memory, or a slow load balancer, would time out in the same way.',
      past && "An API server's host that is down would look the same.",
    ],
    next: 'From the node, try the address in that line with curl, and check the route, the firewall and the load balancer between.',
  };
}

export const apiUnreachable: CauseFinder = (node, context) => {
  const sign = signOf(node, ['no-route', 'api-timeout', 'api-refused']);
  if (!sign || isReporting(node, context) || runs(node, 'kubelet', 'k3s') === false) return undefined;
  // Live, the API servers are seen to answer others. A file cannot show that, so a timeout there blames nobody.
  const pointsAtNode = sign.name === 'no-route' || (!context.past && sign.name === 'api-timeout');
  if (pointsAtNode && !context.sharedTrouble) return cutOffFromApi(node, sign, context.past);
  const trouble =
    sign.name === 'api-refused'
      ? "is refused at the API server's address"
      : 'gets no answer from the API server';
  return {
    id: 'node-api-unreachable',
    proof: 'indirect',
    summary: `The kubelet on ${node.name} ${trouble}; the fault need not be on the node.`,
    evidence: quoted(sign),
    next: 'Check the API servers and the load balancer at the address in that line first, then the path from the node.',
  };
};
