import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { ClusterReport } from '../../src/core/report.ts';
import { request, sumMetric, waitFor, type Credentials, type Daemon, type Lab } from '../lab/index.ts';
import { etcdAccess, fullAccess, planeprobe } from './cli.ts';
import { eventually } from './eventually.ts';

/** A config's entry for a lab. Its short deadline keeps a round short while a member is silent. */
export function clusterOf(lab: Lab, more: Record<string, unknown> = {}, etcd: object = {}) {
  const access = etcdAccess(lab);
  return { ...access, timeout: '1500ms', etcd: { ...access.etcd, ...etcd }, ...more };
}

let count = 0;
/** The first bug or crash of any service in this test file. It is kept, so that no wait can hide it. */
let bug: string | undefined;

/** `planeprobe serve` on a lab's operator, with a config file that a test may change. It ends with the lab. */
export class Served {
  readonly name = `serve-${++count}`;
  readonly file: string;
  readonly dataDir: string;
  daemon!: Daemon;
  url = '';
  tls?: Credentials;
  readonly #lab: Lab;
  #config: object;

  constructor(lab: Lab, config: { dataDir?: string } & Record<string, unknown> = {}) {
    this.#lab = lab;
    this.file = join(lab.dir, `${this.name}.yaml`);
    this.dataDir = config.dataDir ?? join(lab.dir, this.name);
    this.#config = {
      listen: '127.0.0.1:0',
      schedule: '* * * * * *',
      dataDir: this.dataDir,
      clusters: [clusterOf(lab)],
    };
    this.write(config);
  }

  write(changes: object): void {
    this.#config = { ...this.#config, ...changes };
    writeFileSync(this.file, stringify(this.#config, { aliasDuplicateObjects: false }));
  }

  /** Starts it, or starts it again, and waits until it listens. */
  async listening({ before = [] as string[], args = [] as string[], env = {} } = {}): Promise<this> {
    const starts = () => this.logs().filter(({ url }) => url);
    const earlier = this.daemon ? starts().length : 0;
    const argv = [...before, ...planeprobe, 'serve', '--config', this.file, ...args];
    this.daemon = this.#lab.operator.spawn(argv, { name: this.name, env });
    await this.daemon.until(() => starts().length > earlier, { intervalMs: 20 });
    const { protocol, hostname, port } = new URL(starts().at(-1).url);
    this.url = `${protocol}//${await this.#lab.site.reach(hostname, Number(port))}`;
    return this;
  }

  async start(options?: Parameters<Served['listening']>[0]): Promise<this> {
    await this.listening(options);
    await this.daemon.until(() => this.text('/readyz'));
    return this;
  }

  logs() {
    return this.daemon
      .log()
      .split('\n')
      .filter((line) => /^\{.*\}$/.test(line))
      .map((line) => JSON.parse(line));
  }

  text(path: string): Promise<string> {
    return request(this.url + path, { tls: this.tls, timeoutMs: 50_000 });
  }

  async report(query = '') {
    return JSON.parse(await this.text(`/report.json${query}`)).clusters[0];
  }

  /** The stored report of that time. History turns a reader away after 3 s, which a stalled machine may take. */
  async recall(at: string, cluster = 'lab') {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.report(`?cluster=${cluster}&at=${at}`);
      } catch (error) {
        if (attempt === 10 || !String(error).includes('cannot be read just now')) throw error;
      }
    }
  }

  /** The sum of the series whose labels hold that text; undefined if there is none. */
  async metric(name: string, labels = ''): Promise<number | undefined> {
    const scrape = await this.text('/metrics');
    const present = scrape
      .split('\n')
      .some((line) => line.startsWith(`planeprobe_${name}{`) && line.includes(labels));
    return present ? sumMetric(scrape, `planeprobe_${name}`, labels) : undefined;
  }

  /** Waits for that many rounds that began after this call, and gives the last one's report. */
  async after(rounds: number) {
    const from = Date.now();
    const began = new Set<number>();
    const report = await waitFor(
      async () => {
        if (!this.daemon.running) bug ??= `${this.name} ended:\n${this.daemon.log().slice(-3000)}`;
        if (bug) return true;
        const scrape = await this.text('/metrics');
        const [ended, took] = ['last_round_timestamp', 'round_duration'].map(
          (name) => 1000 * sumMetric(scrape, `planeprobe_${name}_seconds`),
        );
        if (ended - took >= from) began.add(ended);
        return began.size >= rounds && this.report();
      },
      { what: `${rounds} rounds` },
    );
    // The service outlives its own bugs, but a test should not.
    bug ??= this.logs().find(({ err }) => err)?.err.stack;
    if (bug) throw new Error(bug);
    return report;
  }

  /**
   * Gives the first report from now on that passes `check`. A stall of the machine may spoil any one round, so it has
   * several. They are counted, not timed: a slow recovery still fails.
   */
  async soon(check: (report) => unknown) {
    for (let round = 1; ; round++) {
      const report = await this.after(1);
      try {
        await check(report);
        return report;
      } catch (error) {
        if (round === 8) throw error;
      }
    }
  }

  /** For a verdict: `check` must pass in three rounds in a row, since one that is right now and then is wrong. */
  steadily(check: (report) => unknown, timeoutMs?: number) {
    return eventually(async () => {
      for (let round = 1; ; round++) {
        const report = await this.after(1);
        await check(report);
        if (round === 3) return report;
      }
    }, timeoutMs);
  }

  signal(name: NodeJS.Signals): void {
    process.kill(this.daemon.pid!, name);
  }
}

/** Starts the service for one cluster, and waits for its first round. */
export async function serve(lab: Lab, cluster: object = fullAccess(lab), schedule = '* * * * * *') {
  const served = await new Served(lab, { schedule, clusters: [cluster] }).start();
  const { url, daemon, file: config, dataDir } = served;
  const report = (query = ''): Promise<ClusterReport> => served.report(query);
  return { url, daemon, config, dataDir, report, nextReport: (): Promise<ClusterReport> => served.after(1) };
}

/** What a process has used so far. `children` adds the CPU time of those that it has waited for. */
export function usageOf(pid: number, { children = false } = {}) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ').map(Number);
  const ticks = fields.slice(11, children ? 15 : 13).reduce((sum, each) => sum + each);
  const residentKb = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  return {
    cpuMs: ticks * 10,
    residentBytes: residentKb * 1024,
    files: readdirSync(`/proc/${pid}/fd`).length,
  };
}
