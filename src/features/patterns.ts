import { matcherOf } from '../parse/log/match.ts';
import { anyProgram, type LogPattern } from '../parse/log/pattern.ts';
import { aggregatedPatterns } from './aggregated/patterns.ts';
import { checkPatterns, lifePatterns, storagePatterns } from './apiserver/patterns/health.ts';
import { requestPatterns } from './apiserver/patterns/requests.ts';
import { certificatePatterns } from './certificates/patterns.ts';
import { clientPatterns } from './clients/patterns.ts';
import { controllerPatterns } from './controllers/patterns.ts';
import { k3sPatterns } from './datastore/patterns.ts';
import { etcdDataPatterns } from './etcd/patterns/data.ts';
import { etcdHealthPatterns } from './etcd/patterns/health.ts';
import { etcdWarnings, slowRequests } from './etcd/patterns/warnings.ts';
import { resourcePatterns } from './hosts/patterns/resources.ts';
import { servicePatterns } from './hosts/patterns/services.ts';
import { talosPatterns } from './hosts/patterns/talos.ts';
import { stackPatterns, unknownLines } from './logs/patterns.ts';
import { kubeletPatterns, workloadPatterns } from './nodes/kubelet-patterns.ts';
import { nodePatterns } from './nodes/patterns.ts';
import { installerPatterns } from './provisioning/patterns.ts';
import { startPatterns, staticPodPatterns } from './startup/patterns.ts';
import { webhookPatterns } from './webhooks/patterns.ts';

/**
 * Every message that planeprobe knows. The first that fits a line wins, so a message that quotes an error of the
 * network or of TLS comes before the patterns for such errors.
 */
export const logPatterns: readonly LogPattern[] = [
  // Bodies that kubectl prints can quote any message, and hold Secrets.
  { name: 'body', from: anyProgram, says: ['Response Body', 'Request Body', 'curl -v', 'curl -k'] },
  // kubectl's answer to a mistyped option, and to `logs --previous` of a container that never ended.
  { name: 'kubectl-typo', from: ['kubectl'], says: ['unknown flag: --'], matches: /^error: / },
  { name: 'no-earlier-run', from: anyProgram, says: ['(BadRequest): previous terminated container'] },
  ...installerPatterns,
  ...checkPatterns,
  ...webhookPatterns,
  ...aggregatedPatterns,
  ...staticPodPatterns,
  ...controllerPatterns,
  ...k3sPatterns,
  ...etcdDataPatterns,
  ...etcdHealthPatterns,
  ...nodePatterns,
  ...startPatterns,
  ...certificatePatterns,
  ...resourcePatterns,
  ...kubeletPatterns,
  ...servicePatterns,
  ...talosPatterns,
  ...storagePatterns,
  ...lifePatterns,
  ...requestPatterns,
  ...clientPatterns,
  ...workloadPatterns,
  ...etcdWarnings,
  slowRequests,
  ...Object.values(unknownLines),
  ...stackPatterns,
];

export const matchLine = matcherOf(logPatterns);
