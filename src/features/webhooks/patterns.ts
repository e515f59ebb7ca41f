import { apiClients, loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const webhook =
  /(?:calling (?:admission )?webhook "|failing (?:open|closed) |,webhook:)(?<subject>[\w.-]{1,253})/;
const callErrors = [
  'context deadline exceeded',
  'Client.Timeout exceeded',
  'i/o timeout',
  'connection refused',
  'no endpoints available',
  'no route to host',
];
const why = new RegExp(
  String.raw`(?<why>${callErrors.join('|')}|service "[\w.-]+" not found|x509: [\w ]+\w)`,
);

export const webhookPatterns: LogPattern[] = [
  ...loggedBy(apiClients, [
    // It has no name, so it goes by its Service, or else by the kind that it converts.
    {
      name: 'conversion-failed',
      says: ['conversion webhook for'],
      unless: ['context canceled'],
      matches: /conversion webhook for (?<api>[\w.-]+)\/\w+, Kind=(?<kind>\w+) failed/,
      captures: [
        /failed: Post "?https:\/\/(?<subject>(?<service>[\w.-]+))/,
        /Kind=(?<subject>\w+) failed/,
        why,
      ],
      finding: 'webhook-failing',
      weight: 'cause',
      atLeast: 3,
      quietSeconds: 600,
      summary: 'Calls to the conversion webhook[ {service}] for the kind {kind} of {api} fail[: {why}].',
      next: "Check the pods behind the Service that the CustomResourceDefinition's spec.conversion names.",
    },
    {
      name: 'webhook-failed',
      says: ['failed calling webhook', 'failed calling admission webhook'],
      unless: ['context canceled'],
      captures: [
        webhook,
        why,
        /failing (?<open>open)/,
        /\?timeout=(?<limit>\d+s)": (?:context deadline|net\/http|dial tcp \S+ i\/o)/,
      ],
      finding: 'webhook-failing',
      weight: 'cause',
      atLeast: 3,
      quietSeconds: 600,
      summary:
        'Calls to the webhook[ {subject}] fail[: {why}].[ Each write that it matches waits {limit}.][ It fails open, so they then go through.{open:}]',
      next: "Check the pods behind the webhook's Service, and the way to them from the masters.",
    },
  ]),
  ...loggedBy(
    ['kube-apiserver'],
    [
      {
        name: 'webhook-traced',
        says: ['Call mutating webhook', 'Call validating webhook'],
        matches: /\d{4,}ms/,
        captures: [webhook, /(?<took>\d{4,}ms)/],
        finding: 'webhook-slow',
        weight: 'cause',
        atLeast: 3,
        quietSeconds: 600,
        summary: 'The webhook[ {subject}] took up to {took} to answer.',
        next: "Check the load on the webhook's pods, and narrow its rules.",
      },
    ],
  ),
];
