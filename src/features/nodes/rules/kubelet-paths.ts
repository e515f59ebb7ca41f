import { list } from '../../../core/format.ts';
import type { Detection, Rule } from '../../../core/rule.ts';

export const kubeletUnreachable: Rule = ({ evidence }) => {
  const listed = evidence.value('nodes', 'cluster')?.listed ?? [];
  return (evidence.value('kubelet-paths', 'cluster')?.broken ?? [])
    .filter(({ node }) => !listed.some(({ name, ready }) => name === node && ready === 'Unknown'))
    .map(({ node, from, reachedFrom, error }): Detection => {
      const servers = from.length === 1 ? 'The API server' : 'The API servers';
      const network = !/x509|tls:|lookup /.test(error);
      return {
        id: 'node-kubelet-unreachable',
        subject: node,
        severity: 'warning',
        proof: 'confirmed',
        summary: `${servers} of ${list(from)} cannot reach the kubelet on ${node}, so \`kubectl logs\` and \`exec\` fail for its pods.`,
        evidence: [
          `Asked for the log of a pod there: ${error}.`,
          'The node sends heartbeats, so its kubelet runs and the path in the other direction works.',
          reachedFrom.length > 0 && `It is reached from ${list(reachedFrom)}.`,
        ],
        next: network
          ? `Open the kubelet's port, usually TCP 10250, from the masters to ${node}: look at its firewall, and at any between.`
          : `Correct the name or the serving certificate of the kubelet on ${node}, as that error says.`,
      };
    });
};
