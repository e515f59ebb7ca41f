import { redactProvisioning } from '../../../core/redact.ts';
import type { CapiError } from '../observations.ts';
import { refLabel } from '../rules/capi-objects.ts';

const maxRefusals = 100;

const refusal =
  /^(?:The |Error from server \(Invalid\): .{0,500}? )(?<kind>[A-Z]\w{1,62})(?<group>\.[a-z\d.-]{1,100})? "(?<name>[a-z\d.-]{1,253})" is invalid:/;
/** kubectl leaves out the group of a single refused object, so the kind has to tell. */
const capiKind =
  /^(?:ClusterClass|Machine(?:Deployment|Set|Pool|HealthCheck)|\w+(?:ControlPlane|Machine|Cluster|Config)Template|\w+ControlPlane|KubeadmConfig)$/;
const applied =
  /^(?<kind>[a-z\d]+)\.[a-z.]{0,50}cluster\.x-k8s\.io\/(?<name>\S+) (?:created|configured|unchanged|serverside-applied)$/;

/** What `kubectl apply` or `create` printed about Cluster API's objects. */
export class CapiApply {
  readonly #refusals = new Map<string, CapiError>();
  #open: CapiError | undefined;
  #seen = false;

  get errors(): CapiError[] {
    return [...this.#refusals.values()];
  }

  /** True if the line is such output. */
  add(text: string, cite: string | null): boolean {
    const line = text.trim();
    // Several causes come as a list, one a line.
    if (this.#open && line.startsWith('* ')) {
      this.#open.message = redactProvisioning(`${this.#open.message} ${line}`);
      return true;
    }
    this.#open = undefined;
    const done = applied.exec(line)?.groups;
    if (done) {
      this.#seen = true;
      const earlier = this.#refusals.get(`${done.kind ?? ''} ${done.name ?? ''}`);
      if (earlier) earlier.ended = true;
      return this.#refusals.size > 0;
    }
    return this.#addRefusal(line, cite);
  }

  #addRefusal(line: string, cite: string | null): boolean {
    const { kind, group, name } = refusal.exec(line)?.groups ?? {};
    if (!kind || !name || this.#refusals.size >= maxRefusals) return false;
    const likely = capiKind.test(kind) || (this.#seen && /(?:Cluster|Machine)$/.test(kind));
    if (!(group ? group.endsWith('cluster.x-k8s.io') : likely)) return false;
    const object = { kind, namespace: null, name };
    const once = { count: 1, firstAt: null, lastAt: null, ended: false };
    this.#open = { object, origin: 'kubectl', message: redactProvisioning(line), ...once, cite };
    this.#refusals.set(refLabel(object).toLowerCase(), this.#open);
    return true;
  }
}
