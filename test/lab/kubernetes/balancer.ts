import type { Daemon } from '../daemon.ts';
import { request } from '../http.ts';
import type { Lab } from '../lab.ts';
import { program } from '../programs/find.ts';
import type { ApiServer } from './kube.ts';

/** What a fault changes in haproxy's config. */
export interface Tampering {
  frontend?: string[];
  backend?: string[];
  /** Its line names a port on which nothing listens, and has no health check. */
  astray?: ApiServer;
}

export interface Balancer {
  /** Host and port. */
  address: string;
  /** The administrator's, pointing at the balancer. */
  kubeconfig: string;
  daemon: Daemon;
  servers: ApiServer[];
  /** Starts it anew, and waits until it listens. */
  restart(tampering?: Tampering): Promise<void>;
}

const [port, statusPort] = [8443, 8404];

/** haproxy on the operator, in front of every API server: TCP, round robin, and health checks of the port alone. */
export async function startBalancer(lab: Lab): Promise<Balancer> {
  const { operator, kube } = lab;
  const address = `${operator.address}:${port}`;
  const write = ({ frontend = [], backend = [], astray }: Tampering = {}) =>
    operator.writeFile(
      '/etc/haproxy/haproxy.cfg',
      [
        ...['global', 'maxconn 400', 'nbthread 1'],
        ...[
          'defaults',
          'mode tcp',
          'retries 0',
          'timeout connect 5s',
          'timeout client 2m',
          'timeout server 2m',
        ],
        ...['frontend status', 'mode http', `bind ${operator.address}:${statusPort}`, 'monitor-uri /up'],
        ...['frontend api', `bind ${address}`, ...frontend, 'default_backend masters'],
        ...['backend masters', 'balance roundrobin', ...backend],
        ...kube.apiservers.map(
          (server) =>
            `server ${server.host.name} ${server.host.address}:${server === astray ? 6444 : '6443 check'}`,
        ),
        '',
      ].join('\n'),
    );
  const daemon = operator.spawn([program('haproxy'), '-db', '-f', write()]);
  const status = await lab.site.reach(operator.address, statusPort);
  const listening = () => daemon.until(async () => Boolean(await request(`http://${status}/up`)));
  await listening();
  return {
    address,
    kubeconfig: kube.kubeconfigFor(kube.admin, `https://${address}`),
    daemon,
    servers: kube.apiservers,
    async restart(tampering) {
      write(tampering);
      await daemon.restart();
      await listening();
    },
  };
}
