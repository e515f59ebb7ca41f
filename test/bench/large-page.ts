import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { bytes } from '../../src/core/format.ts';
import { metricsPage } from '../support/metrics-page.ts';
import { ratioRow, type Row } from './benchmark.ts';

const reader = fileURLToPath(new URL('large-page-reader.ts', import.meta.url));

/** Nearly all of it is the request histograms of many custom resources, which is the hard case. */
function pageOf(megabytes: number): string {
  const requests = (_: unknown, n: number) => ({
    verb: 'GET',
    resource: `things${n}`,
    count: 9,
    seconds: 0.1,
  });
  const each = metricsPage(Array.from({ length: 100 }, requests)).length / 100;
  return metricsPage(Array.from({ length: Math.round((megabytes * 1e6) / each) }, requests));
}

async function readOnce(megabytes: number): Promise<{ peak: number; cpuMs: number; stored: number }> {
  const body = gzipSync(pageOf(megabytes));
  const server = createServer((_request, response) =>
    response.setHeader('content-encoding', 'gzip').end(body),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const argv = [...process.execArgv, '--expose-gc', reader, url];
    return JSON.parse((await promisify(execFile)(process.execPath, argv)).stdout);
  } finally {
    server.close();
  }
}

export async function run(): Promise<Row[]> {
  const [small, large] = [await readOnce(3), await readOnce(30)];
  return [
    ratioRow("an API server's page of 30 MB: memory held", large.peak, 30e6, 'the page', 0.5, bytes),
    ratioRow('the same: CPU', large.cpuMs, small.cpuMs, 'that for 3 MB', 10, (ms) => `${Math.round(ms)} ms`),
    ratioRow('the same: what a round stores', large.stored, small.stored, 'that for 3 MB', 2, bytes),
  ];
}
