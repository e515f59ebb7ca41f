// One night on the kubeadm lab, under a running `serve`. Its times come from the lab, never from planeprobe.
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import type { ClusterReport } from '../../src/core/report.ts';
import type { ListedIncident } from '../../src/outputs/report/incidents.ts';
import { kubeadmPaths, request, waitFor } from '../lab/index.ts';
import type { KubeadmLab, SystemdHost, Undo } from '../lab/index.ts';
import { despiteLoad } from '../support/cli.ts';

const port = 9849;
const everySeconds = 5;
const timeoutSeconds = 4;
/** A round that waits for a silent member lasts until its deadline. */
export const roundMs = (everySeconds + timeoutSeconds) * 1000;

/** It happened at some time between the two. */
export type Bounds = [from: number, to: number];

export interface Happening {
  what: string;
  /** The finding that its incident must be named after. */
  cause: string;
  /** What its title must name. */
  subject?: string;
  /** What the evidence in its export must say. */
  evidence: RegExp;
  began: Bounds;
  ended: Bounds;
}

const webhook = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name: 'policy' },
  webhooks: [
    {
      name: 'policy.lab.example',
      clientConfig: { service: { namespace: 'default', name: 'uninstalled' } },
      rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } },
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    },
  ],
};

/** A host of the lab sees only its own processes. */
const signal = (host: SystemdHost, name: string, program: string) =>
  host.exec(`kill -${name} $(grep -sxl ${program} /proc/[0-9]*/comm | cut -d/ -f3)`);

export class Night {
  readonly happenings: Happening[] = [];
  readonly #lab: KubeadmLab;
  readonly url: string;

  constructor(lab: KubeadmLab, url: string) {
    this.#lab = lab;
    this.url = url;
  }

  static async start(lab: KubeadmLab): Promise<Night> {
    const config = {
      listen: `${lab.ops.address}:${port}`,
      web: { allowAnonymous: true },
      schedule: `*/${everySeconds} * * * * *`,
      dataDir: '/root/lab/night',
      clusters: [{ ...lab.access, timeout: `${timeoutSeconds}s`, thresholds: despiteLoad }],
    };
    lab.ops.writeFile('/root/lab/night.yaml', stringify(config));
    const night = new Night(lab, await lab.expose(port));
    await night.#serve();
    // What begins in the first two rounds of a run has no known start.
    await night.#rounds(3);
    return night;
  }

  async incidents(): Promise<ListedIncident[]> {
    return JSON.parse(await request(`${this.url}/incidents.json`)).incidents;
  }

  /** Gives what `serve` logged. */
  async stop(): Promise<string> {
    const { stdout } = await this.#lab.ops.exec('systemctl stop night; journalctl --no-pager -u night', {
      check: false,
    });
    return stdout;
  }

  async play(): Promise<void> {
    await this.#leftoverWebhook();
    await this.#frozenMember();
    await this.#plannedReboot();
    await this.#quorumLostUnseen();
  }

  #leftoverWebhook() {
    const lab = this.#lab;
    const expected = { cause: 'webhook-failing', subject: 'policy.lab.example' };
    return this.#happen(
      { what: 'A leftover webhook', ...expected, evidence: /default\/uninstalled/ },
      async () => {
        await lab.kubectl([
          'create',
          '-f',
          lab.ops.writeFile('/root/lab/webhook.json', JSON.stringify(webhook)),
        ]);
        return async () => void (await lab.kubectl(['delete', 'validatingwebhookconfiguration', 'policy']));
      },
    );
  }

  async #frozenMember() {
    const [host] = await this.#followers();
    const expected = {
      cause: 'etcd-member-down',
      subject: host.name,
      evidence: new RegExp(`member ${host.name}`),
    };
    await this.#happen({ what: 'A frozen member', ...expected }, () => this.#freeze([host]));
  }

  async #plannedReboot() {
    const lab = this.#lab;
    const host = (await this.#followers()).at(-1)!;
    const expected = { cause: 'master-in-maintenance', subject: host.name, evidence: /cordoned since/ };
    const cordon = async () => {
      await lab.kubectl(['cordon', host.name]);
      return async () => void (await lab.kubectl(['uncordon', host.name]));
    };
    await this.#happen({ what: 'A planned reboot', ...expected }, cordon, async () => {
      await this.#rounds(2);
      // An API server that is asked to stop waits for up to a minute for its watches.
      await host.exec('systemctl stop kubelet');
      await signal(host, 'KILL', 'kube-apiserver');
      await host.reboot();
      await this.#recovered();
      await this.#rounds(2);
    });
  }

  async #quorumLostUnseen() {
    const followers = await this.#followers();
    await this.#lab.ops.exec('systemctl stop night');
    const expected = { cause: 'etcd-no-quorum', evidence: new RegExp(`${followers[0].name}: `) };
    const what = 'Quorum is lost while planeprobe is stopped';
    await this.#happen(
      { what, ...expected },
      () => this.#freeze(followers),
      async () => {
        // Longer than a round, so that to take its first sighting for its start would be wrong.
        await sleep(1.5 * roundMs);
        await this.#serve();
        await this.#rounds(2);
      },
    );
  }

  async #happen(
    expected: Omit<Happening, 'began' | 'ended'>,
    begin: () => Promise<Undo>,
    meanwhile = () => this.#rounds(4),
  ): Promise<void> {
    console.error(`${new Date().toISOString()} ${expected.what}`);
    const beginning = Date.now();
    const undo = await begin();
    const began: Bounds = [beginning, Date.now()];
    let ending: number;
    try {
      await meanwhile();
    } finally {
      ending = Date.now();
      await undo();
    }
    this.happenings.push({ ...expected, began, ended: [ending, Date.now()] });
    // One that stays open is judged in the morning, with the rest.
    const allOver = async () => (await this.incidents()).every(({ state }) => state === 'over');
    await waitFor(allOver, { timeoutMs: 45_000, intervalMs: 1000 }).catch(() => {});
  }

  async #freeze(hosts: SystemdHost[]): Promise<Undo> {
    await Promise.all(hosts.map((host) => signal(host, 'STOP', 'etcd')));
    return async () => {
      await Promise.all(hosts.map((host) => signal(host, 'CONT', 'etcd')));
      await this.#recovered();
    };
  }

  /** Every program answers again, and both controllers have a leader. */
  async #recovered(): Promise<void> {
    const since = Date.now();
    await this.#lab.ready();
    const leases = ['-n', 'kube-system', 'leases', 'kube-controller-manager', 'kube-scheduler'];
    const renewed = async () => {
      const times = await this.#lab.kubectl(['get', ...leases, '-o', 'jsonpath={.items[*].spec.renewTime}']);
      return times.split(' ').every((time) => Date.parse(time) > since);
    };
    await waitFor(renewed, { intervalMs: 1000 });
  }

  async #serve(): Promise<void> {
    const serve = `${kubeadmPaths.planeprobe} serve --config /root/lab/night.yaml`;
    await this.#lab.ops.exec(`systemd-run --collect --unit night ${serve}`);
  }

  async #report(): Promise<ClusterReport> {
    return JSON.parse(await request(`${this.url}/report.json`)).clusters[0];
  }

  async #followers(): Promise<SystemdHost[]> {
    const leader = await waitFor(async () =>
      (await this.#report()).members.find(({ role }) => role === 'leader'),
    );
    return this.#lab.masters.filter(({ name }) => name !== leader.name);
  }

  /** Waits for that many rounds to end. */
  async #rounds(count: number): Promise<void> {
    const from = Date.now();
    const seen = new Set<string>();
    const enough = async () => {
      const { observedAt } = await this.#report();
      if (Date.parse(observedAt) > from) seen.add(observedAt);
      return seen.size >= count;
    };
    await waitFor(enough, { what: `${count} rounds`, timeoutMs: 90_000, intervalMs: 1000 });
  }
}
