import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { expect, onTestFinished, test } from 'vitest';
import { openEtcd } from '../../../src/access/etcd/etcd.ts';
import { configSchema } from '../../../src/app/config/schema.ts';

/** Status as etcd encodes it: the header is field 1, the version 2, the quota 12, and a zero is left out. */
function statusMessage(version: string, quota: number): Buffer {
  const writer = protobuf.Writer.create().uint32(10).bytes(Buffer.alloc(0)).uint32(18).string(version);
  return Buffer.from((quota ? writer.uint32(96).int64(quota) : writer).finish());
}

test.each([
  ['3.5.16', 0, null],
  ['3.6.0', 0, 2 ** 31],
  ['3.6.14', 2 ** 33, 2 ** 33],
  ['3.7.0', -1, -1],
])('etcd %s with a quota of %d in Status', async (version, quota, expected) => {
  const server = new Server();
  const same = (bytes: Buffer) => bytes;
  const answer = (_call, done) => done(null, statusMessage(version, quota));
  server.register('/etcdserverpb.Maintenance/Status', answer, same, same, 'unary');
  const port = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    ServerCredentials.createInsecure(),
  );
  const endpoint = `http://127.0.0.1:${port}`;
  const [config] = configSchema.parse({
    clusters: [{ name: 'c', etcd: { endpoints: [endpoint] } }],
  }).clusters;
  const etcd = openEtcd(config.etcd, 30_000);
  onTestFinished(() => {
    etcd.close();
    server.forceShutdown();
  });
  expect(await etcd.status(endpoint)).toMatchObject({ version, quotaBytes: expected });
});
