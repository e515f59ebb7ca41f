import { list } from '../../../core/format.ts';
import { apiBlindSpot } from '../../../core/gaps.ts';
import type { BlindSpot } from '../../../core/report.ts';
import type { Detection, Measurements, Rule } from '../../../core/rule.ts';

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

const what = 'the path to kubelets';
const grant = 'get pods/log in kube-system, and leases in kube-node-lease';
const untestedBecause = {
  denied: {
    why: "planeprobe tests it by asking for a pod's log, and a request for that test was denied.",
    step: `Allow planeprobe's user to ${grant}.`,
  },
  'no-answer': {
    why: "planeprobe tests it by asking for a pod's log, and found no pod in kube-system that it could ask for.",
    step: 'Run `kubectl logs` for a pod on each node.',
  },
};

/** No other measurement crosses port 10250, and a node that the API servers cannot reach there stays Ready. */
export function untestedKubeletPaths(measurements: Measurements): BlindSpot[] {
  const { evidence } = measurements;
  if (evidence.value('nodes', 'cluster')?.total === 0) return [];
  const paths = evidence.value('kubelet-paths', 'cluster');
  if (!paths) return [apiBlindSpot(measurements, { what, kind: 'kubelet-paths', grant })];
  return paths.untested ? [{ what, ...untestedBecause[paths.untested] }] : [];
}
