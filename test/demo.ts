// npm run demo
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { reportOf } from '../src/core/report.ts';
import { renderReport } from '../src/outputs/report/render.ts';
import { faults, fragment, hasProgram, repeating, slowRequests, startLab, type Lab } from './lab/index.ts';
import { steadyWrites, unmet, waitFor } from './lab/index.ts';
import { fullAccess, planeprobe } from './support/cli.ts';
import { serve } from './support/served.ts';

const lifetimeMinutes = 60;
const say = (line: string) => console.error(`\n==> ${line}`);

const missing = unmet('lab');
if (missing.length > 0) {
  console.error(`The demo needs a real etcd:\n${missing.join('\n')}`);
  process.exit(3);
}
for (const line of unmet('kube-apiserver', 'kubectl', 'sshd')) say(`Going without: ${line}`);
const apiservers = hasProgram('kube-apiserver') && hasProgram('kubectl') ? 1 : 0;
const ssh = hasProgram('sshd');

/** A token webhook, and users who sign on anew for each call. */
async function startSignOn(lab: Lab) {
  const user = { username: 'developer', groups: ['system:masters'] };
  const webhook = await faults.startReviewer(lab, { authenticated: true, user });
  await faults.restartApiServers(lab, (host) => [
    `--authentication-token-webhook-config-file=${faults.webhookConfig(host, 'sign-on', webhook.url)}`,
  ]);
  const call = () => {
    const headers = { authorization: `Bearer ${randomUUID()}` };
    return lab.kube.request('/api/v1/namespaces/default', { headers, tls: { ca: lab.kube.ca.cert } });
  };
  for (let users = 0; users < 3; users++) repeating(call, 500);
  return webhook;
}

say(
  `Starting three etcd members with TLS on loopback${apiservers ? ', an API server' : ''}${ssh ? ', sshd' : ''}`,
);
const lab = await startLab({ apiservers, ssh });
try {
  const signOn = apiservers ? await startSignOn(lab) : undefined;
  say('Fragmenting the database');
  await fragment(lab);
  await steadyWrites(lab, { perSecond: 10, maxSeconds: lifetimeMinutes * 60 });

  say('Starting planeprobe serve');
  const { url, config, dataDir, report } = await serve(
    lab,
    { ...fullAccess(lab), name: 'demo' },
    '*/5 * * * * *',
  );

  say('Sending large reads through one member, until etcd warns that they took too long');
  const slow = await waitFor(
    async () => {
      const before = await report();
      if (before.slow) return before;
      await slowRequests(lab, { member: lab.member(2), count: 3 });
      return false;
    },
    { what: 'planeprobe to notice', timeoutMs: 180_000 },
  );
  say('The diagnosis');
  process.stdout.write(await renderReport(reportOf([slow]), 'text'));

  if (signOn) {
    say('Slowing the service that checks tokens to 1.5 s a call. planeprobe has no rule for this fault');
    await waitFor(async () => !(await report()).slow, { what: 'the reads to clear', timeoutMs: 300_000 });
    signOn.delayMs = 1500;
    const located = await waitFor(
      async () => {
        const latest = await report();
        return latest.findings[0]?.component === 'service' && latest;
      },
      { what: 'planeprobe to locate it', timeoutMs: 180_000 },
    );
    say('The second diagnosis');
    process.stdout.write(await renderReport(reportOf([located]), 'text'));
    signOn.delayMs = 0;
  }

  say(`planeprobe plan --config ${config}`);
  const [node, program] = planeprobe;
  await once(
    spawn(node, [program, 'plan', '--config', config, '--data-dir', dataDir], { stdio: 'inherit' }),
    'exit',
  );

  say(`The report is at ${url}/report`);
  console.error(`    The faults have stopped, so it clears and keeps each as an incident.`);
  console.error(`    Ctrl-C stops everything; so does waiting ${lifetimeMinutes} minutes.`);
  await sleep(lifetimeMinutes * 60_000);
} finally {
  await lab.stop();
}
