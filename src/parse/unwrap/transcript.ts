import { programNamed } from '../log/speaker.ts';
import { podLogOrigin } from '../pod-log.ts';
import type { Block } from '../reader.ts';

const name = String.raw`[a-z\d][\w.-]{0,252}`;
const unmistakable = 'kubectl|etcdctl|journalctl|crictl|clusterctl|iperf3|curl|cat|grep';
const tools = `${unmistakable}|ping|free|ps|top`;
// The other four are also words, or the ends of words that a wrap has split, so what follows must fit the command.
const call = String.raw`(?:${tools}) -|(?:${unmistakable}) [a-z\d]|ps [auxwef]{2,6}o?(?: |$)|ping [\w-]*(?:\d|[.:]\w)\S*(?: -|$)|free(?: \||$)`;
const setUp = String.raw`(?:(?:sudo|time|[A-Z_]+=\S*) ){0,12}`;

const promptForms = [
  String.raw`\[[\w.-]+@(?<bracketed>${name})[ :][^\]]{0,200}\] ?`,
  String.raw`[\w.-]+@(?<afterUser>${name})(?:[: ] ?\S{1,200}?)? ?`,
  String.raw`(?<bare>${name}):[~/][^\s#$]{0,200} ?`,
].join('|');
const hostPrompt = new RegExp(String.raw`^ {0,4}(?:\([\w.-]+\) )?(?:${promptForms})[$#%>](?: |$)`, 'i');
const plainPrompt = /^(?:[$❯]|(?:ba)?sh-[\d.]+[$#]|PS [^>]{1,200}>|➜ +\S+(?: git:\S+)?(?: ✗)?)(?: |$)/;
// These marks also begin comments and diffs, or were lost in the paste, so the command must be a known one.
const weakPrompt = new RegExp(
  String.raw`^(?:[%+] )?(?=${setUp}(?:${call}|ssh .{1,200} ["']?(?:${tools})\b|for \w+ in .*; do ))`,
);
const headingForms = [
  String.raw`[=#*-]{2,40} ?(?:(?:host|node):? )?(?<ruled>${name}):? ?[=#*-]{2,40}`,
  String.raw`(?<ansible>${name}) \| (?:CHANGED|SUCCESS) \| rc=0 >>`,
  String.raw`#{2,6} (?<markdown>(?=\S*\d)${name})`,
].join('|');
const heading = new RegExp(`^(?:${headingForms})$`, 'i');
// The log before it may have ended without a line end.
const dumpMark =
  /==== (?<edge>START|END) logs for container (?<container>\S+) of pod (?<namespace>[^\s/]+)\/(?<pod>\S+) ====$/;
/** `minikube logs` puts one of these before each container and unit. */
const sectionMark = /^(?:\* )?==> (?<title>[A-Za-z][\w -]{0,80}?)(?: \["?(?<run>[\da-f]+)[^\]]*\])? <==$/;
const notLogs = /^(?:describe nodes|container status)$/;
/** Headings also say `stderr`, `Reboot` or `Events`. */
const hostLike = /[\d.-]|master|node|control|worker|server/i;
const sshOptionsWithValue = /^-[BbcDEeFIiJLlmOopQRSWw]$/;

/** Each form of a prompt or heading has one group, for its host. */
const hostIn = (found: RegExpExecArray | null): string | null => found?.slice(1).find(Boolean) ?? null;

/** Follows the prompts, headings and fences of a terminal transcript or a Markdown page. */
export class Transcript {
  block: Block;
  /** Inside `kubectl cluster-info dump`, in the log of a pod that is not the control plane's. */
  inOtherPod = false;
  /** A heading that stood above a prompt, and so names the host of the commands below it. */
  #section: string | null = null;
  #heading: string | null = null;
  #promptHost: string | null = null;
  #fenced = false;
  /** The host of the last journal line. minikube's other sections are of the same one. */
  journalHost: string | null = null;
  /** In a section of `minikube logs`, which quotes commands and their output. */
  #inSection = false;

  constructor(first: Block) {
    this.block = first;
  }

  /** True if the line begins or ends a container's log in `kubectl cluster-info dump`. */
  followDump(text: string): boolean {
    if (!text.endsWith(' ====')) return false;
    const { edge, namespace = '', pod = '', container } = dumpMark.exec(text.slice(-1000))?.groups ?? {};
    if (!edge) return false;
    const origin = edge === 'START' ? podLogOrigin(namespace, pod, container) : undefined;
    this.inOtherPod = origin === null;
    return this.#begin(origin?.command ?? null, origin?.host ?? null);
  }

  /** True if the line is structure rather than output. */
  follow(text: string): boolean {
    if (text === '') return false;
    if (this.followDump(text) || this.#followSection(text)) return true;
    if (this.#inSection && !text.startsWith('```')) return false;
    this.#inSection = false;
    const { command } = this.block;
    if (command?.endsWith('\\') && command.length < 4000)
      return this.#run(command.slice(0, -1) + text.trim());
    if (/^ {0,3}(?:```|~~~)[\w -]*$/.test(text)) return this.#fence();
    return this.#followPrompt(text);
  }

  #followSection(text: string): boolean {
    const { title, run = '' } = sectionMark.exec(text)?.groups ?? {};
    if (!title) return false;
    this.#inSection = true;
    if (title === 'Last Start') return this.#begin('logs minikube', null);
    return this.#begin(
      notLogs.test(title) ? title : `logs ${title.toLowerCase()} ${run}`.trim(),
      this.journalHost,
    );
  }

  #followPrompt(text: string): boolean {
    const prompt = hostPrompt.exec(text) ?? plainPrompt.exec(text) ?? weakPrompt.exec(text);
    if (prompt) {
      this.#section = this.#heading ?? this.#section;
      this.#heading = null;
      this.#promptHost = hostIn(prompt);
      return this.#run(text.slice(prompt[0].length).trim());
    }
    const path = /^==> (?<path>\S+) <==$/.exec(text)?.groups?.path;
    if (path) return this.#begin(`tail ${path}`, null);
    return this.#followHeading(text);
  }

  #followHeading(text: string): boolean {
    const word = hostIn(heading.exec(text));
    this.#heading = null;
    if (word === null) return false;
    const isProgram = programNamed(word) !== undefined && !/\d/.test(word.replace(/^(?:k3s|k0s|rke2)/, ''));
    if (isProgram || !(hostLike.test(word) || /(?:host|node):? /i.test(text))) return false;
    this.#heading = word;
    this.#section = null;
    return this.#begin(this.block.command, word);
  }

  #fence(): boolean {
    this.#fenced = !this.#fenced;
    if (this.#fenced) return this.#begin(this.#heading ? null : this.block.command, this.#heading);
    this.#section = this.#heading = null;
    return this.#begin(null, null);
  }

  #run(command: string): boolean {
    return this.#begin(command || null, hostOf(command, this.#promptHost ?? this.#section));
  }

  #begin(command: string | null, host: string | null): true {
    this.block = { file: this.block.file, command, host };
    return true;
  }
}

/** The host that a command's output is about. Where it was typed says nothing about a remote or a saved one. */
function hostOf(command: string, typedOn: string | null): string | null {
  const words = command.split(/\s+/);
  const ssh = words.indexOf('ssh');
  if (ssh >= 0) {
    const target = words.find(
      (word, index) =>
        index > ssh && !word.startsWith('-') && !sshOptionsWithValue.test(words[index - 1] ?? ''),
    );
    const host = target?.replace(/^.*@/, '') ?? '';
    return new RegExp(`^${name}$`, 'i').test(host) ? host : null;
  }
  if (/\b(?:kubectl|k|oc|stern|clusterctl|talosctl|ansible|pdsh)\s/.test(command)) return null;
  const readsCopy =
    /^(?:sudo )?(?:z?cat|less|tail|head|z?e?grep)\s/.test(command) && !/ \/(?:var|proc|etc)\//.test(command);
  return readsCopy ? null : typedOn;
}
