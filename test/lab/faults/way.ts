// Faults on the way that kubectl takes.
import type { Balancer, Tampering } from '../kubernetes/balancer.ts';
import type { ApiServer } from '../kubernetes/kube.ts';
import type { Undo } from './undo.ts';

async function tampered(balancer: Balancer, tampering: Tampering): Promise<Undo> {
  await balancer.restart(tampering);
  return () => balancer.restart();
}

export async function stoppedBalancer(balancer: Balancer): Promise<Undo> {
  await balancer.daemon.kill();
  return () => balancer.restart();
}

/** Holds every new connection for that long before it passes it on. */
export function slowBalancer(balancer: Balancer, ms = 1000): Promise<Undo> {
  return tampered(balancer, {
    frontend: [`tcp-request inspect-delay ${ms}ms`, 'tcp-request content accept if WAIT_END'],
  });
}

/** The balancer has a wrong port for one server, which is itself well. */
export function deadBackend(balancer: Balancer, server: ApiServer): Promise<Undo> {
  return tampered(balancer, { astray: server });
}

/** The balancer holds back the first answer of one server, which is itself quick. */
export function slowBackend(balancer: Balancer, server: ApiServer, ms = 1000): Promise<Undo> {
  const id = balancer.servers.indexOf(server) + 1;
  return tampered(balancer, {
    backend: [
      `tcp-response inspect-delay ${ms}ms`,
      `tcp-response content accept if !{ srv_id ${id} } || WAIT_END`,
    ],
  });
}

/** SIGSTOP. Its port still accepts connections, so it passes the balancer's health check. */
export async function frozenApiServer({ daemon }: ApiServer): Promise<Undo> {
  daemon.freeze();
  return async () => daemon.thaw();
}
