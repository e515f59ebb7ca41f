import { closeSync, openSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { faults, repeating } from '../lab/index.ts';
import { startAuditedServer } from '../support/audited-server.ts';

/** The logs of a real member and API server, while they are busy, etcd stalls and a member is down. */
export async function captureLogs(): Promise<{ etcd: string; audit: string; user: string }> {
  const { lab, extensions, culprit, auditLog } = await startAuditedServer({ members: 3 });
  try {
    await extensions.webhook('slow.lab.example', { type: 'mutating', afterMs: 600 });
    const [member, , last] = lab.members;
    // A log of a gigabyte does not hold a thousand starts.
    const [etcdFrom, auditFrom] = [member.log(), auditLog()].map((text) => text.lastIndexOf('\n') + 1);
    const get = (path: string) => faults.apiClient(lab, culprit, { path, connections: 4, pauseMs: 20 });
    const clients = await Promise.all([
      faults.writeStorm(lab, culprit, { connections: 4 }),
      get('/api/v1/namespaces/default'),
      get('/api/v1/namespaces/default/pods/absent'),
      get('/api/v1/configmaps?limit=500'),
    ]);
    const stopWriting = repeating(extensions.write);
    await sleep(2000);
    await last.kill();
    // Over the 100 ms at which etcd warns, and under its election time-out.
    for (let stall = 0; stall < 50; stall++) {
      const stalled = lab.members[stall % 2];
      stalled.freeze();
      await sleep(stall % 5 === 0 ? 400 : 150).finally(() => stalled.thaw());
      await sleep(50);
    }
    await Promise.all([stopWriting(), ...clients.map(({ stop }) => stop())]);
    // jq stops at a line that is not JSON, such as a warning of gRPC's.
    const records = (text: string) => text.match(/^\{.*\}\n/gm)!.join('');
    return {
      etcd: records(member.log().slice(etcdFrom)),
      audit: records(auditLog().slice(auditFrom)),
      user: culprit.user,
    };
  } finally {
    await lab.stop();
  }
}

/** Writes a log again and again, each copy whole minutes after the one before. Gives the number of copies. */
export function repeatLog(text: string, path: string, bytes: number): number {
  const minute = /(?<=(?:"ts"|Timestamp"):")(?<minute>[\d-]{10}T\d\d:\d\d)/;
  const parts = text.split(minute);
  const minutes = new Map(parts.filter((_, index) => index % 2).map((it) => [it, Date.parse(`${it}Z`)]));
  const stepMs = Math.max(...minutes.values()) - Math.min(...minutes.values()) + 60_000;
  const file = openSync(path, 'w');
  let copies = 0;
  for (let written = 0; written < bytes; copies++) {
    const shifted = new Map(
      [...minutes].map(([it, at]) => [it, new Date(at + copies * stepMs).toISOString().slice(0, 16)]),
    );
    written += writeSync(file, parts.map((it, index) => (index % 2 ? shifted.get(it) : it)).join(''));
  }
  closeSync(file);
  return copies;
}
