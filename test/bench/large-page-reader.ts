// Runs the API server metrics probe in a process of its own, and prints what that cost.
import { Http } from '../../src/access/http.ts';
import { apiServerMetrics } from '../../src/features/apiserver/probes/metrics.ts';
import { listed } from '../../src/features/features.ts';

const http = new Http(60_000);
const kube = { get: (path: string, request) => http.get(request.server + path, {}, request) };
const context = {
  config: { timeout: 60_000 },
  access: { kube },
  topology: { apiServers: [{ id: 'server', url: process.argv[2] }] },
  spanMs: 0,
};
const scrape = apiServerMetrics.start(listed(({ mappings }) => mappings));

const began = process.cpuUsage();
const found = await scrape(context as never);
const { user, system } = process.cpuUsage(began);
if (found.some(({ missing }) => missing)) throw new Error(JSON.stringify(found));

function held(): number {
  gc!();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

const before = held();
let peak = 0;
const watch = setInterval(() => (peak = Math.max(peak, held() - before)), 20);
await scrape(context as never);
clearInterval(watch);
http.close();
console.log(JSON.stringify({ peak, cpuMs: (user + system) / 1000, stored: JSON.stringify(found).length }));
