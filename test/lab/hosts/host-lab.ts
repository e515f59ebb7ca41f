import { Lab, type LabOptions } from '../lab.ts';
import { inScope } from '../scope.ts';
import type { NamespaceHost } from './namespace-host.ts';
import { namespaceSite } from './site.ts';

export class HostLab extends Lab<NamespaceHost> {
  /** A URL at which this process reaches a port on the operator's loopback, such as planeprobe's. */
  async expose(port: number, address = '127.0.0.1'): Promise<string> {
    return `http://${await this.site.reach(address, port)}`;
  }
}

/** Masters as hosts of their own, laid out as by kubeadm. Needs root, and waits for any other such lab to end. */
export function startHostLab(options: LabOptions = {}): Promise<HostLab> {
  return inScope(async (scope) => new HostLab(await namespaceSite(scope), { ssh: true, ...options }).start());
}
