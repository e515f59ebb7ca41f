import { createHash } from 'node:crypto';
import { redactQuote } from '../../core/redact.ts';
import { isAdministrator, isEssential } from './essential.ts';
import type { ClientFacts, Remedy } from './facts.ts';
import { confinedPrefix, cutMark, isConfined, serviceAccountOf } from './flows.ts';

type Client = Pick<ClientFacts, 'user' | 'verb' | 'resource' | 'level'>;

const healthChecks = ['/healthz', '/livez', '/readyz'];

/** In a FlowSchema `*` is everybody, and a name that was shortened, cleaned or redacted is somebody else. */
function isExactName(user: string): boolean {
  const changed = user.endsWith(cutMark) || user.includes('\ufffd') || user.includes('[redacted]');
  // History redacts the manifest that it keeps.
  return user !== '*' && !changed && redactQuote(user) === user;
}

/** Why a FlowSchema is not the answer for this client, with what is. */
export function cannotConfine(client: Client): string | undefined {
  const { user, level, resource } = client;
  if (level === 'exempt')
    return 'Stop this client. It is exempt from the queues, as all of system:masters is, so give it credentials of its own before you confine it.';
  if (isConfined(client)) return `It is confined to ${level} already. Stop or fix it.`;
  if (user === 'system:anonymous')
    return 'Health checks and joining nodes send no credentials either, so do not confine this user. The audit log has the address of the client.';
  if (isAdministrator(user))
    return (
      'Find what uses the admin kubeconfig, and stop it or give it credentials of its own. ' +
      'Confining this user would queue your own kubectl too.'
    );
  if (isEssential(user))
    return 'The cluster depends on it, so do not confine it. Find what keeps it so busy.';
  if (healthChecks.includes(resource) || !isExactName(user)) return 'Stop or fix this client.';
  return undefined;
}

/** A JSON string is a YAML string, and holds no line end that could close the here-document. */
const quoted = JSON.stringify;

function rulesFor({ verb, resource }: Client): string[] {
  // Its other requests, such as those for its lease, stay where they are.
  const known = /^[a-z]+$/.test(verb) && /^[a-z][\w./-]*$/.test(resource);
  const paths = resource === '/' ? ['/'] : [resource, `${resource}/*`];
  if (resource.startsWith('/'))
    return ['nonResourceRules:', '  - verbs: ["*"]', `    nonResourceURLs: ${quoted(paths)}`];
  return [
    'resourceRules:',
    `  - verbs: [${quoted(known ? verb : '*')}]`,
    `    resources: [${quoted(known ? resource : '*')}]`,
    '    apiGroups: ["*"]',
    '    namespaces: ["*"]',
    '    clusterScope: true',
  ];
}

/** For the operator to apply. planeprobe never does. */
export function remedyFor(client: Client): Remedy | null {
  if (cannotConfine(client)) return null;
  const { user, verb, resource } = client;
  const words = (serviceAccountOf(user)?.name ?? user).toLowerCase().match(/[a-z\d]+/g) ?? [];
  const digest = createHash('sha256').update([user, verb, resource].join('\0')).digest('hex').slice(0, 6);
  const name = confinedPrefix + [...words.slice(0, 3).map((word) => word.slice(0, 14)), digest].join('-');
  const head = (kind: string): string[] => [
    'apiVersion: flowcontrol.apiserver.k8s.io/v1',
    `kind: ${kind}`,
    `metadata: { name: ${name} }`,
    'spec:',
  ];
  const lines = [
    ...head('PriorityLevelConfiguration'),
    '  type: Limited',
    '  limited:',
    '    nominalConcurrencyShares: 1',
    '    borrowingLimitPercent: 0',
    '    limitResponse:',
    '      type: Queue',
    '      queuing: { queues: 1, handSize: 1, queueLengthLimit: 50 }',
    '---',
    ...head('FlowSchema'),
    `  priorityLevelConfiguration: { name: ${name} }`,
    // After the schemas for probes, leases and nodes, and before all that take ServiceAccounts and other users.
    '  matchingPrecedence: 700',
    '  rules:',
    '    - subjects:',
    '        - kind: User',
    `          user: { name: ${quoted(user)} }`,
    ...rulesFor(client).map((line) => `      ${line}`),
  ];
  return {
    user,
    manifest: lines.join('\n'),
    undo: `kubectl delete flowschema,prioritylevelconfiguration ${name}`,
  };
}
