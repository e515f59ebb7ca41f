import type { ClientOptions } from '@grpc/grpc-js';
import protobuf from 'protobufjs/light.js';
import { defaultQuotaBytes } from '../../core/quota.ts';

const newerFields = new protobuf.Type('Status').add(new protobuf.Field('dbSizeQuota', 12, 'int64'));

/** Adds `dbSizeQuota` to the answer of Status. etcd3's protocol files are older than that field. */
export const decodeQuota: ClientOptions['callInvocationTransformer'] = (call) => {
  const method = call.methodDefinition;
  if (!method.path.endsWith('Maintenance/Status')) return call;
  const responseDeserialize = (message: Buffer): object => ({
    ...(method.responseDeserialize(message) as object),
    ...newerFields.toObject(newerFields.decode(message), { longs: Number }),
  });
  return { ...call, methodDefinition: { ...method, responseDeserialize } };
};

/** Before 3.6 the field is absent. Early 3.6 leaves it out for the default. It is negative if switched off. */
export function quotaOf({ version, dbSizeQuota }: { version: string; dbSizeQuota?: number }): number | null {
  return dbSizeQuota || (/^3\.[0-5]\./.test(version) ? null : defaultQuotaBytes);
}
