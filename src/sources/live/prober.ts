import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../../access/access.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { carriedOver } from '../../diagnosis/carry.ts';
import type { Carried } from '../../diagnosis/carry.ts';
import { diagnose } from '../../diagnosis/diagnose.ts';
import type { DiagnosisInput } from '../../core/input.ts';
import { isUnhealthy } from '../../core/report.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Observation } from '../../core/observation.ts';
import { discoveryProbes } from './discovery-probes.ts';
import type { Probe } from '../../access/probe.ts';
import { probes } from './probes.ts';
import { emptyTopology } from '../../core/topology.ts';
import type { Topology } from '../../core/topology.ts';
import { ProbeRunner } from './probe-runner.ts';
import type { Round } from '../../core/round.ts';
import { Window } from './window.ts';
import { GapFiller } from '../prometheus/gap-filler.ts';
import { Discovery, hasServers } from './discovery.ts';

export type Remembered = Pick<DiagnosisInput, 'topology' | 'observations'> & Carried;

export interface Pace {
  /** The time between rounds. */
  intervalMs: number;
  /** How long ping and the reads go on within a round. */
  spanMs: number;
  /** How far back counts and rates look. */
  windowMs: number;
  /** Sample through the whole span even while all is well, since no other round will follow. */
  thorough?: true;
}

interface RunOptions {
  /** For a probe with a schedule of its own. */
  heavy?: { signal: AbortSignal; intervalMs: number };
  sparing?: boolean;
  again?: boolean;
}

/** How long a round waits for news of the topology when it has one already. */
const rediscoverMs = 400;

function subjectsOf({ members, hosts, apiServers }: Topology): string[] {
  return [...members, ...apiServers].map(({ id }) => id).concat(hosts.map(({ address }) => address));
}

/** What a round's first run saw does not age during its second, or a slow one would lose it. */
function keepFresh(observations: Observation[], since: number): void {
  const tookMs = Date.now() - since;
  for (const item of observations) {
    if (item.expiresAt !== undefined && item.expiresAt > since) item.expiresAt += tookMs;
  }
}

function showsNewStart({ changes }: ClusterReport, { changes: known = [] }: Carried): boolean {
  return changes.some(
    ({ what, at, text }) => what === 'start' && !known.some((it) => it.at === at && it.text === text),
  );
}

/** One cluster's probes, topology and window. `check` and `serve` differ only in when they call what. */
export class Prober {
  readonly runners: ProbeRunner[];
  report: ClusterReport | null = null;
  readonly #config: ClusterConfig;
  readonly #access: Access;
  readonly #pace: Pace;
  readonly #discovery: Discovery;
  readonly #discoverers: ProbeRunner[];
  readonly #window: Window;
  readonly #filler: GapFiller;
  #probed: Topology;
  #carried: Carried;
  #added: Observation[] = [];

  constructor(
    config: ClusterConfig,
    access: Access,
    pace: Pace,
    remembered?: Remembered,
    extra: string[] = [],
  ) {
    const runnersOf = (all: readonly Probe[]): ProbeRunner[] =>
      all
        .filter((probe) => probe.applies(config) || extra.includes(probe.name))
        .map((probe) => new ProbeRunner(probe));
    this.#config = config;
    this.#access = access;
    this.#pace = pace;
    this.#probed = remembered?.topology ?? emptyTopology(config.name, 'live');
    this.#discovery = new Discovery(config, access, this.#probed);
    this.#discoverers = runnersOf(discoveryProbes(this.#discovery));
    this.#filler = new GapFiller(config, !pace.thorough);
    this.runners = runnersOf([...probes, this.#filler.probe]);
    this.#window = new Window(pace.windowMs);
    // What does not expire came from a Prometheus, which is asked again.
    this.#window.add(remembered?.observations.filter(({ expiresAt }) => expiresAt !== undefined) ?? []);
    const { previous = [], baseline, changes } = remembered ?? {};
    this.#carried = { previous, baseline, changes };
  }

  /** Settles who is to be probed. What is still unanswered by then counts from the next call. */
  async discover(): Promise<{ finished: Promise<unknown> }> {
    const known = hasServers(this.#config, this.#discovery.topology) && this.report !== null;
    const [etcd, kubernetes] = ['etcd-members', 'apiserver-discovery'].map((name) =>
      this.#discoverers.find(({ probe }) => probe.name === name),
    );
    const members = this.run(etcd ? [etcd] : []);
    // The members' hosts are where to turn if the kubeconfig's server is the sick one, so some must be known.
    const spares = known || this.#config.etcd.endpoints.length > 1;
    const apiServers = Promise.race([members, spares || sleep(rediscoverMs)]).then(() =>
      this.run(kubernetes?.due ? [kubernetes] : []),
    );
    const finished = Promise.all([members, apiServers]);
    // A listing whose one call hangs, as on a frozen backend, ends just after that call's deadline.
    const first = etcd ? Promise.all([members, sleep(this.#config.timeout + rediscoverMs)]) : finished;
    const patience = known ? sleep(rediscoverMs) : first;
    await Promise.race([finished, patience]);
    const present = new Set(subjectsOf(this.#discovery.topology));
    this.#window.forget(new Set(subjectsOf(this.#probed).filter((subject) => !present.has(subject))));
    this.#probed = this.#discovery.topology;
    return { finished };
  }

  /** Under `serve`, while the control plane was last seen well. */
  get calm(): boolean {
    return !this.#pace.thorough && !(this.report && isUnhealthy(this.report));
  }

  /** Side by side. */
  async run(
    runners: ProbeRunner[],
    { heavy, sparing = false, again = false }: RunOptions = {},
  ): Promise<void> {
    const { intervalMs, spanMs } = this.#pace;
    const config = this.#config;
    const signal = heavy?.signal ?? new AbortController().signal;
    const context = {
      config,
      access: this.#access,
      topology: this.#probed,
      intervalMs,
      spanMs,
      calm: this.calm,
      sparing,
      again,
      report: this.report,
      signal,
    };
    const [began, earlier] = [Date.now(), again ? this.#added.slice() : []];
    // A last resort: each call inside a probe has a deadline of its own.
    const roundMs = spanMs * 1.5 + config.timeout * 4;
    const running = runners.map(async (runner, index) => {
      // A turn of the event loop apart, so that a scrape or an early answer does not wait for them all.
      for (let turn = 0; turn < index; turn++) await nextTurn();
      const { cadence } = runner.probe;
      const deadlineMs =
        typeof cadence === 'object' && 'deadlineMs' in cadence ? cadence.deadlineMs : roundMs;
      const freshMs = 2 * Math.max(heavy?.intervalMs ?? intervalMs, runner.everyMs) + roundMs;
      const found = await runner.run(context, deadlineMs, freshMs);
      for (const item of found) {
        if (item.kind === 'host-name' && item.value) this.#discovery.noteHostname(item.subject, item.value);
      }
      this.#window.add(found);
      this.#added.push(...found);
    });
    await Promise.all(running);
    keepFresh(earlier, began);
  }

  /** A diagnosis of what is known so far, which changes nothing. */
  peek(): Pick<Round, 'input' | 'report'> {
    const now = Date.now();
    // Names may have been learnt since, but a member found since has not been probed yet.
    const named = this.#discovery.topology.hosts;
    const hosts = this.#probed.hosts.map(
      (host) => named.find(({ address }) => address === host.address) ?? host,
    );
    const input: DiagnosisInput = {
      ...this.#filler.fill({ topology: { ...this.#probed, hosts }, observations: this.#window.at(now) }, now),
      ...this.#carried,
      now,
      thresholds: { ...this.#config.thresholds, windowSeconds: this.#pace.windowMs / 1000 },
    };
    return { input, report: diagnose(input) };
  }

  /** One by which probes decide. No later one has to honour its findings, unless it is given to `conclude`. */
  look(): Pick<Round, 'input' | 'report'> {
    const seen = this.peek();
    this.report = seen.report;
    return seen;
  }

  conclude({ input, report } = this.look()): Round {
    // A program reads its keys, certificates and flags as it starts.
    if (showsNewStart(report, this.#carried)) for (const runner of this.runners) runner.makeDue();
    this.#carried = carriedOver(input, report);
    const outcomes = [...this.#discoverers, ...this.runners].flatMap(({ outcome }) => outcome ?? []);
    return { input, added: this.#added.splice(0), report, probes: outcomes };
  }
}
