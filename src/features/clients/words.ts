import { bytes, list, millis, number, percent } from '../../core/format.ts';
import { sum } from '../../core/numbers.ts';
import type { ClientFacts, QueueFacts } from './facts.ts';

const verbWords = new Map([
  ['list', 'lists'],
  ['get', 'reads'],
  ['create', 'creates'],
  ['update', 'updates'],
  ['patch', 'patches'],
  ['delete', 'deletes'],
  ['deletecollection', 'deletes'],
  ['watch', 'opens watches of'],
]);

type Activity = Pick<ClientFacts, 'verb' | 'resource' | 'perSecond' | 'bytesPerSecond'>;

/** Such as "lists secrets about 40 times a second, 2 MB each". */
export function activityPhrase({ verb, resource, perSecond, bytesPerSecond }: Activity): string {
  if (verb === '' || resource === '') return 'sends requests';
  const action = `${verbWords.get(verb) ?? `sends ${verb} for`} ${resource}`;
  if (!perSecond) return action;
  const each = (bytesPerSecond ?? 0) / perSecond;
  const size = each >= 1e5 ? `, ${bytes(each)} each` : '';
  return `${action} about ${number(perSecond)} times a second${size}`;
}

const places = new Map([
  ['apf-queue-wait', 'the queue'],
  ['mutating-webhook', 'mutating webhooks'],
  ['validating-webhook', 'validating webhooks'],
  ['serialize-response-object', 'encoding the answer'],
  ['transform-response-object', 'converting the answer'],
  ['decode-response-object', 'decoding'],
  ['response-write', 'sending the answer'],
]);

/** Such as "the queue (80%) and etcd (15%)". Null where the log does not say. */
export function spentPhrase({ total, ...parts }: Record<string, number | undefined>): string | null {
  if (!total) return null;
  // Older servers do not time the queue.
  const rest = total - sum(Object.values(parts));
  const shares = Object.entries({ ...parts, 'untimed steps': rest })
    .map(([where, seconds]) => ({ where, share: Math.min(100, (100 * seconds) / total) }))
    .filter(({ share }) => share >= 5)
    .sort((a, b) => b.share - a.share);
  return list(
    shares.slice(0, 3).map(({ where, share }) => `${places.get(where) ?? where} (${percent(share)})`),
  );
}

export function levelName({ level }: QueueFacts): string {
  return level === '' ? 'requests' : `requests in ${level}`;
}

export function queuePhrase({ waiting, waitMs, rejected }: QueueFacts): string {
  const parts = [
    waiting >= 0.5 &&
      `${number(waiting)} wait at a time${waitMs ? `, for ${millis(waitMs)} on average` : ''}`,
    Boolean(rejected) && `${number(rejected ?? 0)} got 429`,
  ];
  return parts.filter(Boolean).join('; ');
}

export function delayedUser({ user, longestWaitMs, rejected }: QueueFacts['users'][number]): string {
  const parts = [
    longestWaitMs >= 1 && `up to ${millis(longestWaitMs)}`,
    rejected && `${number(rejected)} got 429`,
  ];
  const detail = parts.filter(Boolean).join(', ');
  return detail ? `${user} (${detail})` : user;
}
