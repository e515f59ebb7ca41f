import type { Observation, Value } from '../../../core/observation.ts';
import { cite } from '../../../parse/reader.ts';
import type { Block, Claim, Line, Reader } from '../../../parse/reader.ts';
import { logHead } from '../../../parse/unwrap/wrappers.ts';
import { parseAnsibleLine, splitLogPath } from './ansible-line.ts';
import type { AnsibleLine } from './ansible-line.ts';
import { AnsibleRun } from './ansible-run.ts';

const maxEarlierRuns = 20;

/** One file, which holds several runs when `log_path` appends them or a transcript repeats the command. */
class Log {
  readonly margin: string;
  firstAt: number | null = null;
  lastAt: number | null = null;
  #run = new AnsibleRun();
  #earlier: Value<'kubespray-log'>['earlier'] = [];
  #block: Block;
  #pid: string | null = null;

  constructor(block: Block, margin: string) {
    this.margin = margin;
    this.#block = block;
  }

  add(line: Line, parsed: AnsibleLine, { at, pid }: ReturnType<typeof splitLogPath>): void {
    if (this.#startsRun(parsed, line.block, pid)) {
      const { verdict, stage, cite: end } = this.#run.finish();
      this.#earlier = [...this.#earlier, { verdict, stage, cite: end }].slice(-maxEarlierRuns);
      this.#run = new AnsibleRun();
      this.firstAt = null;
    }
    if (opensLog(parsed)) this.#block = line.block;
    if (parsed.is === 'play') this.#pid = pid;
    this.lastAt = (parsed.is === 'clock' ? parsed.at : at) ?? line.at ?? this.lastAt;
    this.firstAt ??= this.lastAt;
    this.#run.add(parsed, cite(line));
  }

  continues(line: Line, text: string): boolean {
    return line.block === this.#block && this.#run.continues(text);
  }

  finish(): Value<'kubespray-log'> {
    return { run: this.#run.finish(), earlier: this.#earlier };
  }

  #startsRun(parsed: AnsibleLine, block: Block, pid: string | null): boolean {
    if (parsed.is === 'recap-row' || !opensLog(parsed)) return false;
    if (this.#run.recapCite !== null) return true;
    if (parsed.is !== 'play') return false;
    // An interrupted run has no recap. A play repeats under `serial`, but kubespray's first one does not.
    const again = parsed.name === this.#run.firstPlay && /^Check Ansible version$/i.test(parsed.name);
    return again || block.command !== this.#block.command || (this.#pid !== null && pid !== this.#pid);
  }
}

/** Lines that nothing but Ansible prints. */
function opensLog({ is }: AnsibleLine): boolean {
  return is === 'play' || is === 'task' || is === 'failure' || is === 'recap' || is === 'recap-row';
}

/** What stands before a banner, such as an indent or `null_resource.k8s (local-exec): `, stands before every line. */
function marginOf(text: string): string {
  const at =
    text.length < 1000 && text.endsWith('***') ? text.search(/(?<!\S)(?:PLAY RECAP |PLAY \[|TASK \[)/) : -1;
  return at > 0 ? text.slice(0, at) : '';
}

function read(logs: Map<string, Log>, line: Line): Claim {
  let log = logs.get(line.block.file);
  if (!log && logHead.test(line.text)) return undefined;
  const entry = splitLogPath(line.text);
  const margin = log?.margin ?? marginOf(entry.text);
  const text = `${entry.text} `.startsWith(margin) ? entry.text.slice(margin.length) : entry.text;
  const parsed = parseAnsibleLine(text);
  if (!log && parsed && opensLog(parsed)) logs.set(line.block.file, (log = new Log(line.block, margin)));
  if (parsed) log?.add(line, parsed, entry);
  return log && (parsed ?? log.continues(line, text)) ? 'kubespray log' : undefined;
}

function observations(logs: Map<string, Log>, now: number, peer?: string): Observation[] {
  return [...logs].map(([subject, log]) => {
    const value = log.finish();
    const to = log.lastAt ?? now;
    const from = Math.min(log.firstAt ?? to, to);
    return { kind: 'kubespray-log', subject, peer, from, to, source: value.run.cite, value };
  });
}

export const kubesprayReader: Reader = {
  understands: "kubespray's output, from the terminal or from Ansible's log_path",
  // A task's result may quote a kubelet or etcd, and is not their log.
  exclusive: true,
  start: () => {
    const logs = new Map<string, Log>();
    const baselines = new Map<string, Log>();
    return {
      line: (line) => read(logs, line),
      baselineLine: (line) => read(baselines, line),
      finish: ({ now }) => [...observations(logs, now), ...observations(baselines, now, 'baseline')],
    };
  },
};
