import { number } from '../../../../core/format.ts';
import { quoted } from '../../../../core/log-signs.ts';
import type { NodeCase } from '../cases.ts';
import { isReporting, runs, signOf } from './cause.ts';
import type { CauseFinder } from './cause.ts';

export function pingLine({ ping }: NodeCase): string | undefined {
  if (!ping) return undefined;
  const control = ping.wellNodeAnswers
    ? ', while a Ready node answers'
    : ping.wellNodeAnswers === false
      ? ', but neither does a Ready node, so ping may be filtered'
      : '';
  return `It answered ${number(ping.received)} of ${number(ping.sent)} pings from ${ping.from}${ping.received === 0 ? control : ''}.`;
}

/** Three silences together: the kubelet's, SSH's and ping's. A host that refuses SSH is there. */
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

export const apiUnreachable: CauseFinder = (node, setting) => {
  const sign = signOf(node, ['no-route', 'api-timeout', 'api-refused']);
  if (!sign || isReporting(node, setting) || runs(node, 'kubelet', 'k3s') === false) return undefined;
  // Live, the API servers are seen to answer others. A file cannot show that, so a timeout there blames nobody.
  const ownFault =
    !setting.sharedTrouble && (sign.name === 'no-route' || (!setting.past && sign.name === 'api-timeout'));
  if (ownFault) {
    // A starved kubelet misses its deadlines too, so those need a second witness.
    const noPing = node.ping?.received === 0 && node.ping.wellNodeAnswers !== false;
    const cutOff = sign.name === 'no-route' || /dial tcp \S+ i\/o timeout/i.test(sign.line) || noPing;
    return {
      id: 'node-network-lost',
      proof: !setting.past && cutOff ? 'confirmed' : 'unconfirmed',
      summary: `The kubelet on ${node.name} is running, but ${cutOff ? 'is' : 'may be'} cut off from the API server.`,
      evidence: [
        ...quoted(sign),
        pingLine(node),
        !cutOff && 'A node short of CPU or memory, or a slow load balancer, would time out in the same way.',
        setting.past && "An API server's host that is down would look the same.",
      ],
      next: 'From the node, try the address in that line with curl, and check the route, the firewall and the load balancer between.',
    };
  }
  return {
    id: 'node-api-unreachable',
    proof: 'indirect',
    summary: `The kubelet on ${node.name} ${sign.name === 'api-refused' ? "is refused at the API server's address" : 'gets no answer from the API server'}; the fault need not be on the node.`,
    evidence: quoted(sign),
    next: 'Check the API servers and the load balancer at the address in that line first, then the path from the node.',
  };
};
