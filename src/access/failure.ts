import { codeOf, messageOf } from '../core/errors.ts';
import { millis } from '../core/format.ts';
import type { Missing } from '../core/observation.ts';
import { redact, redactQuote } from '../core/redact.ts';

/** A failure with a message that is safe to show. */
export class AccessError extends Error {
  readonly reason: Missing['reason'];

  constructor(reason: Missing['reason'], detail: string) {
    super(redact(detail));
    this.reason = reason;
  }
}

// gRPC passes on socket and TLS errors as text only, so both the code and the message are matched.
const known: [RegExp, Missing['reason'], string][] = [
  [/ECONNREFUSED|connection refused/i, 'refused', 'connection refused'],
  [/alert certificate expired/i, 'tls', "planeprobe's client certificate has expired: renew it"],
  [/certificate has expired/i, 'tls', "the server's certificate has expired: renew it"],
  [/certificate is not yet valid/i, 'tls', "the server's certificate is not valid yet: compare the clocks"],
  [
    /unable to (?:verify|get (?:local )?issuer)|self.signed certificate|certificate signature failure/i,
    'tls',
    "wrong CA: the server's certificate is not signed by the configured CA certificate",
  ],
  [/ALTNAME_INVALID|does not match certificate/i, 'tls', "the server's certificate is for another address"],
  [
    /alert (?:bad certificate|unknown ca|certificate required|handshake failure)/i,
    'tls',
    'the server refused the client certificate: it is missing, expired or from another CA',
  ],
  [/key values mismatch/i, 'tls', 'the client key does not belong to the client certificate'],
  [/wrong version number|packet length too long/i, 'tls', 'the server does not speak TLS: try http://'],
  [/ENOTFOUND|EAI_AGAIN|Name resolution failed/, 'unreachable', 'the host name does not resolve'],
  [/EHOSTUNREACH|ENETUNREACH/, 'unreachable', 'no route to the host'],
  [/ETIMEDOUT|CONNECT_TIMEOUT|DEADLINE_EXCEEDED/, 'timeout', 'no answer in time'],
  [/ECONNRESET|EPIPE|UND_ERR_SOCKET|Connection dropped/, 'unreachable', 'the connection was closed'],
];

export function explain(error: unknown): Missing {
  if (error instanceof AccessError) return { reason: error.reason, detail: error.message };
  if (error instanceof AggregateError) return explain(error.errors[0]);
  const text = `${String(codeOf(error))} ${messageOf(error)}`;
  const [, reason, detail] = known.find(([pattern]) => pattern.test(text)) ?? [];
  return reason && detail
    ? { reason, detail }
    : { reason: 'failed', detail: redactQuote(messageOf(error)).slice(0, 300) };
}

/** Gives up after `ms`, the rest of `wholeMs`. Whatever `work` holds open is the caller's to close. */
export async function withDeadline<T>(ms: number, work: () => Promise<T>, wholeMs = ms): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      timer = setTimeout(() => reject(new AccessError('timeout', `no answer within ${millis(wholeMs)}`)), ms);
      work().then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
  }
}
