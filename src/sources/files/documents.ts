import { parse as parseYaml } from 'yaml';
import { bytes } from '../../core/format.ts';
import { isTooDeep, maxJsonDepth } from '../../core/json.ts';
import type { Claim, KubeDocument, Line } from '../../parse/reader.ts';
import { kubeObjects, type KubeObject } from './kube-objects.ts';
import { limits, Refusal } from './limits.ts';

interface DocumentSink {
  /** `body` holds the lines' texts. It tells what they were taken for. */
  json: (body: string, first: Line) => Claim[];
  kube: (document: KubeDocument) => Claim;
  used: (claims: Claim[], lines: number) => void;
  /** Lines that turned out to be no document. */
  giveBack: (line: Line) => void;
  /** A Kubernetes object that cannot be parsed. */
  lose: (reason: string) => void;
}

interface Open {
  format: 'JSON' | 'YAML';
  first: Line;
  indent: number;
  texts: string[];
  size: number;
  /** In a YAML list, the indentation of its items once the first is seen. */
  items: number | 'next' | null;
}

/** A value that was masked with stars, as troubleshoot.sh does, would be an alias in YAML. */
const masked = /(?<=[:-] )\*{2}[^\s"\\]*$/gm;

const indentOf = (text: string): number => text.length - text.trimStart().length;

function formatBegunBy(text: string): Open['format'] | null {
  if (text === '{' || text === '[') return 'JSON';
  return /^(?:(?:- )?(?:(?:apiVersion|kind): \S+|metadata:)|items:)$/.test(text) ? 'YAML' : null;
}

/** `restartCount: 3` may have been 37. */
function mayLackItsEnd(text: string): boolean {
  return /(?:^\w*|[\w.:-])$/.test(text) && !/^(?:kind|type|uid|\w*Version): [A-Za-z]/.test(text);
}

function depthOf(text: string): number {
  let [depth, deepest] = [0, 0];
  for (const [bracket] of text.matchAll(/[[\]{}]/g)) {
    depth += bracket === '[' || bracket === '{' ? 1 : -1;
    deepest = Math.max(deepest, depth);
  }
  return deepest;
}

/** Gathers JSON and YAML documents from among other lines. */
export class Documents {
  readonly #sink: DocumentSink;
  #open: Open | null = null;
  #previous: Line | null = null;

  constructor(sink: DocumentSink) {
    this.#sink = sink;
  }

  /** True if the line belongs to a document. */
  take(line: Line): boolean {
    const previous = this.#previous;
    this.#previous = line;
    const open = this.#open;
    if (
      open?.first.block === line.block &&
      (open.format === 'JSON' ? this.#json(open, line) : this.#yaml(open, line))
    )
      return true;
    this.end();
    return this.#begin(line, previous?.block !== line.block || previous.text === '');
  }

  end(): void {
    const open = this.#open;
    this.#open = null;
    if (open) this.#deliver(open);
  }

  #begin(line: Line, standsAlone: boolean): boolean {
    const indent = indentOf(line.text);
    // Indented after other text, it is part of that text, such as an Ansible result.
    if (indent > 0 && !standsAlone) return false;
    const text = line.text.slice(indent);
    const oneLine = /^\[?\{ ?"/.test(text) && (text.length > limits.line || !text.includes('"msg":'));
    const format = oneLine ? 'JSON' : formatBegunBy(text);
    if (!format) return false;
    this.#open = {
      format,
      first: line,
      indent,
      texts: [],
      size: 0,
      items: text.startsWith('- ') ? indent : null,
    };
    if (text === 'items:') this.#open.items = 'next';
    if (format === 'JSON' || !line.cut) this.#add(this.#open, line);
    if (oneLine) this.end();
    return true;
  }

  #json(open: Open, line: Line): boolean {
    if (!/^\s*(?:["{}[\]]|(?:[-\d][\d.e+-]*|true|false|null),?$|$)/.test(line.text)) return false;
    this.#add(open, line);
    if (indentOf(line.text) === open.indent && /^[}\]]$/.test(line.text.trim())) this.end();
    return true;
  }

  #yaml(open: Open, line: Line): boolean {
    const indent = indentOf(line.text);
    const text = line.text.slice(indent);
    if (text === '' || text.startsWith('#')) return this.#add(open, line);
    if (line.cut && mayLackItsEnd(text)) return true;
    if (indent < open.indent) return false;
    if (open.items === 'next') open.items = indent;
    if (indent === open.items && text.startsWith('- ')) this.#restart(open, line);
    else if (indent === open.indent) {
      if (!isNextKey(open, text)) return false;
      // A list is read item by item, so that its size does not matter.
      if (text === 'items:' || open.items !== null) this.#restart(open, line);
      open.items = text === 'items:' ? 'next' : null;
    }
    return this.#add(open, line);
  }

  #restart(open: Open, line: Line): void {
    this.#deliver(open);
    Object.assign(open, { first: line, texts: [], size: 0 });
  }

  #add(open: Open, line: Line): true {
    if (
      open.format === 'YAML' &&
      line.text.length > limits.yamlDepth &&
      depthOf(line.text) > limits.yamlDepth
    ) {
      throw new Refusal(
        `the YAML at line ${line.number} is nested deeper than the limit of ${limits.yamlDepth}`,
      );
    }
    open.texts.push(line.text);
    open.size += line.text.length + 1;
    const limit = open.format === 'JSON' ? limits.json : limits.yaml;
    if (open.size <= limit) return true;
    throw new Refusal(
      `the ${open.format} at line ${open.first.number} is larger than the limit of ${bytes(limit)}`,
    );
  }

  #deliver({ format, first, texts }: Open): void {
    const body = texts.join('\n');
    if (format === 'JSON' && isTooDeep(body)) {
      throw new Refusal(
        `the JSON at line ${first.number} is nested deeper than the limit of ${maxJsonDepth} levels`,
      );
    }
    const isKube = format === 'YAML' || /"(?:apiVersion|metadata|selfLink)"/.test(body);
    const objects = isKube ? this.#parse(format, body, first) : [];
    const claims = objects.map((object) =>
      this.#sink.kube({ ...object, number: first.number, block: first.block }),
    );
    if (objects.length === 0 && format === 'JSON') claims.push(...this.#sink.json(body, first));
    if (claims.some(Boolean)) this.#sink.used(claims, texts.filter(Boolean).length);
    else if (objects.length === 0 && body.length <= limits.line) {
      texts.forEach((text, index) => this.#sink.giveBack({ ...first, text, number: first.number + index }));
    }
  }

  #parse(format: Open['format'], body: string, first: Line): KubeObject[] {
    try {
      return kubeObjects(
        format === 'JSON'
          ? JSON.parse(body)
          : parseYaml(body.replace(masked, '"$&"'), {
              logLevel: 'error',
              prettyErrors: false,
              uniqueKeys: false,
            }),
      );
    } catch {
      // A manifest, such as one that a log quotes, holds no state that could be lost.
      if (format === 'YAML' && !/^ *status:/m.test(body)) return [];
      // The parser's own message would quote the text, which may be a Secret.
      this.#sink.lose(`the ${format} at line ${first.number} is cut off or damaged`);
      return [];
    }
  }
}

/** A top-level key of the open document. A second `apiVersion` begins another one. */
function isNextKey({ texts, indent }: Open, text: string): boolean {
  const repeats =
    text.startsWith('apiVersion:') && texts.some((known) => known.startsWith('apiVersion:', indent));
  return /^[a-z]\w*:(?: |$)/.test(text) && !repeats;
}
