import { once } from 'node:events';
import { createServer } from 'node:http';
import { createAuthority, faults, startExtensions, type Lab } from '../../../lab/index.ts';
import { thrice } from '../batch-2/parts.ts';
import { containers } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { userSpace, type Send } from '../user.ts';

const applyTemplate = (send: Send) =>
  send(`${userSpace}/podtemplates?dryRun=All`, 'POST', {
    metadata: { name: 'web' },
    template: { spec: { containers } },
  });

/** A webhook behind a Service, which some of the user's writes pass. */
async function withWebhook(lab: Lab) {
  const extensions = await startExtensions(lab);
  await extensions.webhook('policy.corp.example');
  return { daemon: extensions.daemon, user: { calls: { apply: thrice(applyTemplate) } } };
}

/** Stands for a company's proxy, which knows no name inside the cluster. It passes nothing on. */
async function startProxy({ operator, site }: Lab): Promise<string> {
  const server = createServer().on('connect', (_, near) => {
    near.on('error', () => {}).end('HTTP/1.1 503 Service Unavailable\r\n\r\n');
  });
  await once(server.listen(3128, operator.address), 'listening');
  site.scope.onStop(() => server.close());
  return `http://${operator.address}:3128`;
}

export const serviceFaults = [
  // kubernetes/kubernetes#97704, metallb/metallb#2089
  withUser(
    {
      name: 'apiserver-behind-proxy',
      places: ['apiserver/config', 'apiserver/network', 'host/config', 'service/network'],
      alsoTrue: ['webhook-failing'],
    },
    async (lab) => {
      const [{ user }, proxy] = await Promise.all([withWebhook(lab), startProxy(lab)]);
      const inject = async () => {
        const server = lab.kube.apiserver(3);
        server.daemon.argv.unshift('env', `HTTPS_PROXY=${proxy}`, 'NO_PROXY=localhost,.cluster.local');
        await faults.restartApiServer(lab, server);
        return { what: 'master-3 has a proxy, and no .svc in NO_PROXY', causes: blame({}, server.host) };
      };
      return { user, inject };
    },
  ),

  // open-policy-agent/gatekeeper#1045, cert-manager/cert-manager#1340
  withUser(
    {
      name: 'webhook-ca-stale',
      places: ['service/certificate', 'service/config', 'service/calls'],
      alsoTrue: ['webhook-failing'],
    },
    async (lab) => {
      const { daemon, user } = await withWebhook(lab);
      const inject = async () => {
        const ca = createAuthority(lab.dir, 'policy-ca');
        const tls = ca.issue({ commonName: 'extension', sans: ['extension.default.svc'], usage: 'server' });
        daemon.argv.splice(-2, 2, tls.cert, tls.key);
        await daemon.restart();
        await daemon.until(() => daemon.log().split('listening').length > 2);
        return { what: 'the webhook has a new CA, and its caBundle the old one', causes: blame({}) };
      };
      return { user, inject };
    },
  ),
];
