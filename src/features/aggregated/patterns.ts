import { apiClients, loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const apiService = /(?<subject>v\d\w*\.[\w.-]*\w)"? failed with/;
const apiAdvice =
  'Run `kubectl get apiservices`. Repair the pods behind that API, or delete its APIService if it was uninstalled.';
const why = [
  /(?<why>context deadline exceeded|Client.Timeout exceeded|i\/o timeout|connection refused|no route to host)/,
  /(?<why>x509: [\w ]+\w|response ?code: 503)/i,
];

export const aggregatedPatterns: LogPattern[] = [
  ...loggedBy(
    ['kube-apiserver'],
    [
      // Whatever else is wrong takes an aggregated API down with it, so a log makes that only a symptom.
      {
        name: 'apiservice-failed',
        says: [
          'failing or missing response from',
          'failed with: no response from',
          'loading OpenAPI spec for',
        ],
        and: ['failed with'],
        unless: ['the object has been modified'],
        captures: [apiService, ...why],
        finding: 'apiservice-unavailable',
        weight: 'symptom',
        atLeast: 5,
        quietSeconds: 300,
        summary: 'The aggregated API[ {subject}] does not answer[: {why}].',
        next: apiAdvice,
      },
    ],
  ),
  ...loggedBy(apiClients, [
    {
      name: 'discovery-failed',
      says: [
        "couldn't get resource list for",
        'unable to retrieve the complete list of server APIs',
        'failed to discover some groups',
        'skipped caching discovery info',
      ],
      and: [
        'currently unable to handle',
        'stale GroupVersion',
        'got empty response',
        'received empty response',
      ],
      captures: [/(?<subject>[\w-]+\.[\w.-]+\/v\d\w*)"?: ?(?:the server|stale|got empty|received empty)/i],
      finding: 'apiservice-unavailable',
      weight: 'symptom',
      atLeast: 3,
      quietSeconds: 300,
      summary: 'The aggregated API[ {subject}] does not answer, which breaks or slows discovery.',
      next: apiAdvice,
    },
  ]),
];
