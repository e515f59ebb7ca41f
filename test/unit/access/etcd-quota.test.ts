import { expect, test } from 'vitest';
import { quotaOf } from '../../../src/access/etcd/quota.ts';

test.each([
  ['3.5.16', undefined, null],
  ['3.6.0', undefined, 2 ** 31],
  ['3.6.14', 2 ** 33, 2 ** 33],
  ['3.7.0', -1, -1],
])('etcd %s with a quota of %s in Status', (version, dbSizeQuota, expected) => {
  expect(quotaOf({ version, dbSizeQuota })).toBe(expected);
});
