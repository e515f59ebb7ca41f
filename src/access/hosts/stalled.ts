import { AccessError, explain, withDeadline } from '../failure.ts';

/** The host took the connection, so its kernel and the way to it work, and then its programs did not finish in time. */
export class HostStalled extends AccessError {}

export function onceConnected<T>(ms: number, work: () => Promise<T>): Promise<T> {
  return withDeadline(ms, work).catch((error: unknown) => {
    const { reason, detail } = explain(error);
    throw reason === 'timeout' ? new HostStalled(reason, detail) : error;
  });
}
