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
    {
      name: 'webhook-failed',
      says: ['failed calling webhook', 'failed calling admission webhook', 'conversion webhook for'],
      and: ['failed'],
      unless: ['context canceled'],
      captures: [
        webhook,
        /conversion webhook for (?<subject>[\w./-]+)/,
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
