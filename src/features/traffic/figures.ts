// All that clients get from an API server, pooled over verbs and resources.
import type { FigureType, FigureTypes, Known } from '../../core/figure.ts';
import { seriesOf } from '../../core/series.ts';

const { gauge, mean, rate, share, sparseShare } = seriesOf('apiserver');
const durations = 'apiserver_request_duration_seconds';
const answers = 'apiserver_request_total';

/** Not the health checks, nor the calls that last as long as the client or a kubelet wants. */
const ofObjects = { resource: /./, subresource: /^(?!log$|exec$|attach$|portforward$|proxy$)/ };
const reads = { ...ofObjects, verb: /^GET$/ };
const writes = { ...ofObjects, verb: /^(?:POST|PUT|PATCH|APPLY|DELETE)$/, scope: /^resource$/ };
const short = { ...ofObjects, verb: /^(?:GET|POST|PUT|PATCH|APPLY)$/ };
const notLong = { ...ofObjects, verb: /^(?!WATCH|CONNECT|PROXY)/ };
/** Not the heartbeats and reviews, which would outnumber them. */
const changes = { ...writes, resource: /^(?!leases$|events$|\w+reviews$)./, subresource: /^$/ };
const allAnswers = { series: answers, where: notLong };

/** An invalid patch ends in 500 too, and so does the eviction of a pod with two budgets. Those are their senders' mistakes. */
const ofKinds = {
  resource: /./,
  subresource: /^(?!log$|exec$|attach$|portforward$|proxy$|eviction$)/,
  verb: /^(?!WATCH|CONNECT|PROXY|APPLY|PATCH)/,
};
const kind = ['verb', 'resource', 'subresource'];
const logs = { resource: /^pods$/, subresource: /^log$/ };

const at = ['apiserver', 'calls'] as const;
const slow = { at, kind: 'latency', unit: 'ms', harm: 'slow' } as const;
const errors = { at, kind: 'errors', unit: 'percent' } as const;
const refused = { ...errors, harm: 'refused', displaces: 'apiserver_served_by_resource' } as const;
const demand = { at: ['client', 'load'], kind: 'demand' } as const;

/** Without the server's calls to itself, which crowd its first seconds. */
function servedByResource(what: string, where: Record<string, RegExp>): FigureType {
  const { verb = /./ } = where;
  const own = { series: 'apiserver_selfrequest_total', by: 'resource', where: { verb } };
  return {
    ...demand,
    internal: true,
    unit: 'number',
    title: `${what} served a second, by resource`,
    says: 'clients send {value} requests a second for {part}',
    from: rate(answers, { by: 'resource', where: { ...where, code: /^2/ }, less: own }),
    floor: Infinity,
  };
}

/** Its logs then fail too, and it has a finding of its own. */
function isSomeKubeletOut({ apiServers, nodes }: Known): boolean {
  const isMasterOut = apiServers.some(({ state }) => state !== 'up');
  return isMasterOut || Boolean(nodes && nodes.notReady + nodes.starting + nodes.unreachable > 0);
}

function logErrors(code: RegExp): Omit<FigureType, 'title' | 'says'> {
  return {
    ...errors,
    from: sparseShare({ series: answers, where: { ...logs, code } }, { series: answers, where: logs }),
    floor: 50,
    limit: 50,
    harm: 'failing',
    leavesOut: (_part, facts) => isSomeKubeletOut(facts),
  };
}

export const trafficFigures: FigureTypes = {
  apiserver_get_mean_seconds: {
    ...slow,
    title: 'Read of one object, mean',
    says: 'a read of one object takes {value}',
    from: mean(durations, { where: reads }),
    floor: 40,
    limit: 'slowGetMeanMs',
  },
  apiserver_write_mean_seconds: {
    ...slow,
    title: 'Write, mean',
    says: 'a write takes {value}',
    from: mean(durations, { where: writes }),
    floor: 80,
    limit: 'slowWriteMeanMs',
  },
  apiserver_list_mean_seconds: {
    ...slow,
    title: 'List in a namespace, mean',
    says: 'a list in a namespace takes {value}',
    from: mean(durations, { where: { ...ofObjects, verb: /^LIST$/, scope: /^namespace$/ } }),
    floor: 1000,
    limit: 'slowListMeanMs',
  },
  apiserver_stage_mean_seconds: {
    ...slow,
    title: 'Stage of a request, mean',
    says: 'a request waits {value} in {part}',
    from: mean('apiserver_request_filter_duration_seconds', {
      by: 'filter',
      where: { filter: /^(?:authentication|authorization|audit|impersonation)$/ },
    }),
    floor: 10,
    limit: 'slowGetMeanMs',
  },
  apiserver_over_a_second_ratio: {
    ...slow,
    unit: 'percent',
    title: 'Requests over 1 s',
    says: '{value} of the requests take over 1 s',
    from: share(
      { series: `${durations}_count`, where: short, over: 1 },
      { series: `${durations}_count`, where: short },
    ),
    floor: 1,
    limit: 'apiPooledBadPercent',
  },
  apiserver_errors_ratio: {
    ...errors,
    title: 'Requests that end in 5xx',
    says: '{value} of the requests fail with 5xx',
    from: share({ series: answers, where: { ...notLong, code: /^5/ } }, allAnswers),
    floor: 1,
    limit: 'apiPooledBadPercent',
    harm: 'failing',
  },
  apiserver_kind_errors_ratio: {
    ...errors,
    internal: true,
    title: 'Requests of one kind that end in 5xx',
    says: '{value} of the requests "{part}" fail with 5xx',
    from: sparseShare(
      { series: answers, where: { ...ofKinds, code: /^5/ }, by: kind },
      { series: answers, where: ofKinds, by: kind },
    ),
    floor: 50,
    limit: 50,
    harm: 'failing',
    otherwise: {
      resource: 'data',
      says: 'Nothing that the API server calls is unusual, so it fails these requests by itself, or a client sends what it cannot store. Repeat one with kubectl (a write with `--dry-run=server`): the error usually names the cause',
    },
  },
  apiserver_log_errors_ratio: {
    ...logErrors(/^5/),
    title: "Requests for a pod's log that fail",
    says: "{value} of the requests for a pod's log fail",
    otherwise: {
      resource: 'network',
      says: "It cannot fetch logs from a kubelet: the path to port 10250 is broken, or it does not trust the kubelet's certificate",
    },
  },
  // Only the kubelet's 401 and 403 are counted here: the API server's own come before a request has a resource.
  apiserver_log_refused_ratio: {
    ...logErrors(/^40[13]/),
    title: "Requests for a pod's log that the kubelet refuses",
    says: "the kubelet refuses {value} of the requests for a pod's log",
    otherwise: {
      resource: 'certificate',
      says: 'The kubelet does not accept its client certificate: see --kubelet-client-certificate, and the role that it is bound to',
    },
  },
  apiserver_cut_off_ratio: {
    ...errors,
    title: 'Requests that are cut off',
    says: '{value} of the requests are cut off before they end',
    timesOut: true,
    from: share(
      { series: 'apiserver_request_terminations_total', where: { ...notLong, code: /^5/ } },
      allAnswers,
    ),
    floor: 1,
    limit: 'apiPooledBadPercent',
    harm: 'failing',
  },
  apiserver_turned_away_ratio: {
    ...errors,
    title: 'Requests turned away with 429',
    says: '{value} of the requests are turned away with 429',
    // A client that was confined on purpose is meant to be turned away.
    from: share(
      {
        series: 'apiserver_flowcontrol_rejected_requests_total',
        where: { priority_level: /^(?!confined-)/ },
      },
      allAnswers,
    ),
    floor: 1,
    limit: 'apiPooledBadPercent',
    harm: 'failing',
  },
  apiserver_unauthorized_ratio: {
    ...refused,
    title: 'Requests refused with 401',
    says: '{value} of the requests are refused with 401',
    from: share(
      { series: 'authentication_attempts', where: { result: /^(?!success)/ } },
      { series: 'authentication_attempts' },
    ),
    floor: 2,
    limit: 5,
  },
  apiserver_forbidden_ratio: {
    ...refused,
    countsOurDenials: true,
    otherwise: {
      resource: 'config',
      says: 'Authorization denies what clients ask for, as when a role or a binding is missing',
      anywhere: true,
    },
    title: 'Requests refused with 403',
    says: '{value} of the requests are refused with 403',
    from: share(
      { series: 'authorization_attempts_total', where: { result: /^(?!allowed)/ } },
      { series: 'authorization_attempts_total' },
    ),
    floor: 2,
    limit: 5,
  },
  apiserver_writes_refused_ratio: {
    ...refused,
    title: 'Writes refused with 400, 403, 413 or 422',
    says: '{value} of the writes are refused with 400, 403, 413 or 422',
    from: share(
      { series: answers, where: { ...changes, code: /^(?:400|403|413|422)$/ } },
      { series: answers, where: changes },
    ),
    // It has no limit, since to refuse is a policy's job.
    floor: 10,
    displaces: 'apiserver_written_by_resource',
  },
  apiserver_expired_ratio: {
    ...refused,
    title: 'Reads of a revision that is compacted, with 410',
    says: '{value} of the requests ask for a revision that is gone, and end in 410',
    from: share({ series: answers, where: { ...notLong, code: /^410$/ } }, allAnswers),
    floor: 0.5,
    limit: 5,
  },
  apiserver_not_found_ratio: {
    ...refused,
    title: 'Requests that end in 404',
    says: '{value} of the requests end in 404',
    from: share({ series: answers, where: { verb: notLong.verb, code: /^404$/ } }, allAnswers),
    floor: 10,
  },
  apiserver_short_watches_per_second: {
    ...refused,
    unit: 'number',
    title: 'Watches that end within 30 s, a second',
    says: '{value} watches a second end within 30 s',
    from: rate(`${durations}_count`, { where: { verb: /^WATCH/ }, upTo: 30 }),
    floor: 0.3,
  },
  apiserver_served_per_second: {
    ...demand,
    unit: 'number',
    title: 'Requests served a second',
    says: 'clients send {value} requests a second',
    from: rate(answers, { where: { ...notLong, code: /^2/ } }),
    floor: 100,
  },
  apiserver_served_by_resource: servedByResource('Requests', notLong),
  apiserver_written_by_resource: servedByResource('Writes', changes),
  apiserver_sent_bytes_per_second: {
    ...demand,
    unit: 'bytes',
    title: 'Answers sent a second',
    says: 'clients fetch {value} a second',
    from: rate('apiserver_response_sizes_sum', { where: ofObjects }),
    floor: 5e6,
  },
  apiserver_open_watches: {
    ...demand,
    unit: 'number',
    title: 'Open watches',
    says: 'clients hold {value} watches open',
    from: gauge('apiserver_longrunning_requests', { where: { verb: /^WATCH/ } }),
    floor: 2000,
  },
};
