import { redactProvisioning } from '../../../core/redact.ts';
import type { KubesprayFailure, KubesprayRun, KubesprayStage } from '../observations.ts';
import type { AnsibleLine } from './ansible-line.ts';
import { TaskResult } from './ansible-result.ts';
import { advance, otherPlaybook } from './kubespray-stages.ts';

const limits = { hosts: 10_000, tasks: 5000, failuresPerHost: 20, slowest: 5 };

type Task = NonNullable<KubesprayRun['lastTask']>;
type Line<Is> = Extract<AnsibleLine, { is: Is }>;

interface Failed {
  failure: KubesprayFailure;
  during: Task;
  item: boolean;
  order: number;
}

/** One run of ansible-playbook. `fatal:` alone proves nothing: the recap decides which failures were real. */
export class AnsibleRun {
  firstPlay: string | null = null;
  recapCite: string | null = null;
  #cite = '';
  #play = '';
  #task: Task | null = null;
  #stage: KubesprayStage | null = null;
  #playbook: KubesprayRun['playbook'] = null;
  #checkMode = false;
  #firstInstall = false;
  #totalSeconds: number | null = null;
  #slowest: KubesprayRun['slowest'] = [];
  #failureCount = 0;
  #latest: Failed | null = null;
  #open: { failure: KubesprayFailure; result: TaskResult } | null = null;
  /** Every host that the log names, with its failures that were not ignored. */
  readonly #hosts = new Map<string, Failed[]>();
  readonly #recap = new Map<string, Line<'recap-row'>>();
  readonly #ignored = new Map<string, Task>();
  readonly #changed = new Map<string, Task & { hosts: Set<string> }>();

  /** A line that has no form of its own. True if it belongs to a failed task's result. */
  continues(text: string): boolean {
    return this.#open?.result.add(text) ?? false;
  }

  add(line: AnsibleLine, cite: string): void {
    this.#closeResult();
    this.#cite = cite;
    switch (line.is) {
      case 'play':
        this.firstPlay ??= line.name;
        this.#play = line.name;
        this.#playbook ??= otherPlaybook(line.name, '');
        break;
      case 'task':
        this.#startTask(line);
        break;
      case 'result':
        this.#addResult(line);
        break;
      case 'failure':
        this.#addFailure(line);
        break;
      case 'ignoring':
        this.#ignore();
        break;
      case 'recap':
        this.recapCite = cite;
        break;
      case 'recap-row':
        this.recapCite ??= cite;
        if (this.#recap.size < limits.hosts) this.#recap.set(line.host, line);
        break;
      case 'dry-run':
        this.#checkMode = true;
        break;
      case 'clock':
        this.#totalSeconds = line.totalSeconds;
        break;
      case 'timing':
        this.#slowest = [
          ...this.#slowest,
          { task: redactProvisioning(line.task), seconds: line.seconds, cite },
        ]
          .toSorted((a, b) => b.seconds - a.seconds)
          .slice(0, limits.slowest);
    }
  }

  finish(): KubesprayRun {
    this.#closeResult();
    const rows = [...this.#recap.values()];
    const verdict = this.#verdict();
    const real: Failed[] = [];
    const rescued: Failed[] = [];
    for (const [host, failed] of this.#hosts) {
      // A host that really fails runs nothing more, save `always` blocks: its last failures are the real ones.
      const count = this.#recap.get(host)?.failures ?? (failed.at(-1)?.during === this.#task ? 1 : 0);
      const split = Math.max(0, failed.length - count);
      real.push(...failed.slice(split, split + 1));
      if (this.#recap.has(host)) rescued.push(...failed.slice(0, split));
    }
    const inOrder = (all: Failed[]): KubesprayFailure[] =>
      all.toSorted((a, b) => a.order - b.order).map(({ failure }) => failure);
    return {
      verdict,
      cite: verdict === 'unknown' ? this.#cite : (this.recapCite ?? this.#cite),
      playbook: this.#playbook ?? (this.#stage && 'cluster'),
      checkMode: this.#checkMode,
      stage: this.#stage,
      firstInstall: this.#firstInstall,
      lastTask: this.#task,
      recap: rows.map(({ host, changed, failures }) => ({
        host: redactProvisioning(host),
        changed,
        failed: failures > 0,
      })),
      failures: inOrder(real),
      ignored: [...this.#ignored.values()],
      rescued: [...new Map(inOrder(rescued).map((failure) => [failure.task, failure])).values()],
      changed: [...this.#changed.values()].map((task) => ({ ...task, hosts: task.hosts.size })),
      totalSeconds: this.#totalSeconds,
      slowest: this.#slowest,
    };
  }

  #verdict(): KubesprayRun['verdict'] {
    if ([...this.#recap.values()].some((row) => row.failures > 0)) return 'failed';
    // A recap that was cut short may lack just the host that failed.
    const whole = this.#recap.size > 0 && [...this.#hosts.keys()].every((host) => this.#recap.has(host));
    return whole ? 'succeeded' : 'unknown';
  }

  /** Tasks move the stage on and plays do not: after a fatal error Ansible may still print every play's banner. */
  #startTask({ name, checkMode }: Line<'play' | 'task'>): void {
    const task = redactProvisioning(name);
    this.#task = { task, cite: this.#cite };
    this.#checkMode ||= checkMode;
    this.#playbook ??= otherPlaybook(this.#play, task);
    // Old releases print `download` tasks, all skipped, long before any download.
    if (!task.startsWith('download : ')) this.#stage = advance(this.#stage, this.#play, task);
  }

  #failuresOf(host: string): Failed[] {
    const failed = this.#hosts.get(host) ?? [];
    if (this.#hosts.size < limits.hosts) this.#hosts.set(host, failed);
    const task = this.#task?.task ?? '';
    this.#stage = advance(this.#stage, this.#play, task);
    this.#firstInstall ||= /Initialize first (?:control plane|master)/i.test(task);
    return failed;
  }

  #addResult({ host, changed }: Line<'result'>): void {
    this.#failuresOf(host);
    if (!changed || !this.#task) return;
    const { task } = this.#task;
    const known = this.#changed.get(task) ?? { ...this.#task, hosts: new Set<string>() };
    if (this.#changed.size < limits.tasks) this.#changed.set(task, known);
    if (known.hosts.size < limits.hosts) known.hosts.add(host);
  }

  #addFailure({ host, unreachable, item, result, width }: Line<'failure'>): void {
    const failed = this.#failuresOf(host);
    const during = (this.#task ??= { task: '', cite: this.#cite });
    const failure: KubesprayFailure = {
      task: during.task,
      cite: this.#cite,
      host: redactProvisioning(host),
      stage: this.#stage,
      unreachable,
      message: null,
      signature: null,
    };
    this.#open = { failure, result: new TaskResult(result, width) };
    // A loop fails once, however many of its items do.
    const earlier = failed.at(-1);
    this.#latest =
      earlier?.during === during ? earlier : { failure, during, item, order: this.#failureCount++ };
    if (this.#latest !== earlier) failed.push(this.#latest);
    if (failed.length > limits.failuresPerHost) failed.shift();
  }

  /** `...ignoring` names no host. It follows its `fatal:`, but a loop's comes after the items of all hosts. */
  #ignore(): void {
    const latest = this.#latest;
    if (latest?.during !== this.#task) return;
    this.#latest = null;
    const { task, cite, host } = latest.failure;
    if (!this.#ignored.has(task) && this.#ignored.size < limits.tasks)
      this.#ignored.set(task, { task, cite });
    for (const failed of latest.item ? this.#hosts.values() : [this.#hosts.get(host) ?? []]) {
      if (failed.at(-1)?.during === latest.during) failed.pop();
    }
  }

  #closeResult(): void {
    if (this.#open) Object.assign(this.#open.failure, this.#open.result.read(this.#open.failure.task));
    this.#open = null;
  }
}
