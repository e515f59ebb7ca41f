// Apart from http.ts, so that a feature's probes do not make `analyze` load an HTTP client.
import { AccessError } from './failure.ts';

export interface HttpReply {
  status: number;
  body: string;
  retryAfterMs?: number;
}

const reasons: Record<number, AccessError['reason']> = { 401: 'login', 403: 'denied', 404: 'absent' };

export function pageOf({ status, body }: HttpReply): string {
  if (status === 200) return body;
  if (status === 429) throw new AccessError('failed', 'the server is throttling requests (HTTP status 429)');
  throw new AccessError(reasons[status] ?? 'failed', `the server answered with HTTP status ${status}`);
}
