// Apart from http.ts, so that a feature's probes do not make `analyze` load an HTTP client.
import { AccessError } from './failure.ts';

export interface HttpReply {
  status: number;
  body: string;
  retryAfterMs?: number;
}

export function pageOf({ status, body }: HttpReply): string {
  if (status === 200) return body;
  if (status === 429) throw new AccessError('failed', 'the server is throttling requests (HTTP status 429)');
  const reason = status === 401 ? 'login' : status === 403 ? 'denied' : status === 404 ? 'absent' : 'failed';
  throw new AccessError(reason, `the server answered with HTTP status ${status}`);
}
