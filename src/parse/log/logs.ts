import type { FindingId } from '../../core/rule.ts';
import { parseEventRow, type EventRow } from '../event-row.ts';
import { parseLogEntry, type Level, type LogEntry } from '../log-entry.ts';
import type { Line } from '../reader.ts';
import { Recent } from '../recent.ts';
import { parseGoDuration } from '../times.ts';
import { Clock } from './clock.ts';
import { matcherOf, type Match, type Matcher } from './match.ts';
import { errorIn, messageOf, type ErrorMessage } from './message.ts';
import { isInstaller, type LogPattern, type Program } from './pattern.ts';
import { bystander, programOfLine, speakerOf, type Speaker } from './speaker.ts';
import { LogStream } from './stream.ts';

/** Enough for any message that is known. What follows is a dump of some object. */
const maxMatched = 4000;
/** A stream for each node of the largest cluster. */
const maxStreams = 10_000;
const maxTemplates = 1000;

const talosHeading = /^ID {2,}(?<unit>[a-z][\w-]*)$/;
const noCaptures = {};

/** Rows of `kubectl describe` and trees repeat the kubelet's words, but are not its log. */
const tableRow = /^\s*(?:Ready|DiskPressure|Normal|Warning|message:|[*│├└|])|\S {3,}\S|^ {2}/;
const statusHeading = /^\s*(?:\S )?(?<unit>[\w@.-]{1,100}\.service)(?: - |$)/;

/** One line, as far as it is understood before any pattern is tried. */
interface ReadLine {
  line: Line;
  text: string;
  entry: LogEntry | null;
  event: EventRow | null;
  program: Program | undefined;
}

/** What a line says, whenever it was written. */
interface Meaning {
  level: Level | null | undefined;
  program: Program | undefined;
  known: Match | undefined;
  error: ErrorMessage | null;
  /** A JSON line is quoted by its message. */
  message?: string | undefined;
}

/** A line that has been counted, and can be again. */
export interface Said {
  read: ReadLine;
  meaning: Meaning;
}

/** Who wrote a line. A unit or a container is sure, and then the line's own source file. */
function programOf({ program, isGuess }: Speaker, own: Speaker['program']): Speaker['program'] {
  // k3s runs the control plane and the kubelet in one process.
  if (program && !isGuess) return program === 'k3s' ? (own ?? program) : program;
  return own ?? (program === bystander ? program : undefined);
}

/** Whose line it is when neither the stream nor the line says. */
function likelyProgram(
  { from }: LogPattern,
  { entry, program }: ReadLine,
  stream: LogStream,
): Program | undefined {
  if (program && from.includes(program)) return program;
  if (entry?.format === 'logfmt' && from.includes('runtime') && from.length <= 2) return 'runtime';
  if (stream.program && from.includes(stream.program)) return stream.program;
  return from.length <= 2 ? from[0] : (program ?? stream.program);
}

/**
 * The one way that log lines take, from files and from probes. It splits them into streams by host, program and run,
 * counts the known messages of each, and counts the other errors by their template.
 */
export class Logs {
  readonly #streams = new Map<string, LogStream>();
  readonly #clock: Clock;
  readonly #match: Matcher;
  readonly #unknown: Partial<Record<ErrorMessage['level'], LogPattern | undefined>>;
  #last: { line: Line; stream: LogStream } | undefined;
  readonly #routine = new Map<string, LogPattern | null>();
  readonly #recent = new Recent<Meaning>();
  #said: Said | undefined;
  #order = 0;

  /** The patterns named `error` and `fatal` take the errors that no other knows. */
  constructor(patterns: readonly LogPattern[], now: number) {
    this.#clock = new Clock(now, this.#streams);
    this.#match = matcherOf(patterns);
    const named = (level: string): LogPattern | undefined => patterns.find(({ name }) => name === level);
    this.#unknown = { error: named('error'), fatal: named('fatal') };
  }

  get streams(): LogStream[] {
    // Any unit of a journal shows how far the journal goes.
    return [...this.#streams.values()].filter(
      ({ isLog, answerLine, isCollected, to }) => isLog || answerLine > 0 || (isCollected && to > 0),
    );
  }

  streamOf(line: Line): LogStream {
    const { block, host, unit } = line;
    const last = this.#last;
    if (last?.line.block === block && last.line.host === host && last.line.unit === unit) return last.stream;
    const key = [block.file, block.command, host, unit].join('\0');
    let stream = this.#streams.get(key);
    if (!stream) {
      stream = new LogStream(line, speakerOf(line));
      if (this.#streams.size < maxStreams) this.#streams.set(key, stream);
    }
    this.#last = { line, stream };
    return stream;
  }

  /** For a line that its reader counts itself. `own` is the time that it gives, with its year. */
  pass(line: Line, own: number | null, program: Program): LogStream {
    const stream = this.streamOf(line);
    this.#clock.follow(stream, line, own, true);
    stream.addProgram(program);
    return stream;
  }

  /** Counts a line that `pass` was given. */
  count(pattern: LogPattern, line: Line, text: string, ms: number | null): void {
    const stream = this.streamOf(line);
    const program = pattern.from[0];
    stream.count({
      pattern,
      captures: noCaptures,
      program,
      at: stream.at,
      order: ++this.#order,
      text,
      line,
      times: 1,
      ms,
    });
  }

  /** For a line that `pass` was given, and whose template says all that it means. It is matched only once. */
  addRoutine(line: Line, template: string, program: Program): void {
    const known = this.#routine.get(template);
    if (known) this.count(known, line, '', null);
    if (known !== undefined) return;
    this.add(line, program);
    const pattern = this.#match(line.text, program)?.pattern ?? null;
    const isHarmless = !pattern?.finding && !pattern?.captures && !pattern?.matches;
    if (isHarmless && this.#routine.size < maxTemplates) this.#routine.set(template, pattern);
  }

  /** Gives the line's stream, unless it is neither a log's line nor a known message nor an event. */
  add(line: Line, writer?: Program): LogStream | undefined {
    const entry = parseLogEntry(line, this.#clock.now);
    const event = entry ? null : parseEventRow(line.text);
    const stream = this.#streamOfRow(line, event);
    this.#clock.follow(stream, line, entry?.at ?? null, entry?.format !== 'klog');
    const text = entry ? line.text.slice(0, maxMatched) : withContext(stream, line.text.slice(0, maxMatched));
    const program = writer ?? programOf(stream.speaker, programOfLine(text, entry));
    if (program === bystander)
      return this.#addBystander({ line, text, entry, event, program: undefined }, stream);
    if (program) stream.addProgram(program);
    const read = { line, text, entry, event, program };
    this.#said = { read, meaning: this.#meaningOf(read) };
    const counted = this.#addLine(read, this.#said.meaning, stream);
    stream.wasCut = line.cut;
    const isKnown = counted || [entry, event, program].some(Boolean);
    if (!isKnown && !isInstaller(stream.program) && !statusHeading.test(text)) return undefined;
    stream.isLog = true;
    return stream;
  }

  /** As `add`, for a line that `pass` was given. Gives what `repeat` needs, unless the line is cut or is not JSON. */
  addFirst(line: Line, program: Program): Said | undefined {
    this.add(line, program);
    return line.cut || this.#said?.read.entry?.format !== 'json' ? undefined : this.#said;
  }

  /** For a line that `pass` was given, and that differs from an earlier one only in its time. */
  repeat({ read: { text, entry, program }, meaning }: Said, line: Line): void {
    const stream = this.streamOf(line);
    this.#addLine({ line, text, entry, event: null, program }, meaning, stream);
    stream.wasCut = false;
  }

  /** For a message within another kind of record. It counts, and gives its stream, only if it is evidence of `finding`. */
  addQuoted(line: Line, program: Program, finding: FindingId): LogStream | undefined {
    const text = line.text.slice(0, maxMatched);
    const match = this.#match(text, program);
    if (match?.pattern.finding !== finding) return undefined;
    const stream = this.pass(line, null, program);
    this.#count(match, { line, text, entry: null, event: null, program }, stream);
    return stream;
  }

  /** For the header of a table. */
  addTable(line: Line): void {
    const stream = this.streamOf(line);
    if (stream.speaker.program === 'kubectl') stream.answerLine = line.number;
  }

  /** Puts all streams on one timeline, and gives its end. `dated` is a time that the rest of the input gives. */
  close(dated: number | null): number | null {
    return this.#clock.close(dated, this.streams);
  }

  /** A listing of events names the node in each row, and a node's description in only some. */
  #streamOfRow(line: Line, event: EventRow | null): LogStream {
    if (!event?.node) return this.streamOf(line);
    const stream = this.streamOf(line.text.includes(' node/') ? { ...line, host: event.node } : line);
    stream.node = event.node;
    return stream;
  }

  #addBystander(read: ReadLine, stream: LogStream): LogStream {
    const match = this.#match(read.text);
    if (match?.pattern.weight)
      this.#count({ ...match, captures: { ...match.captures, bystander } }, read, stream);
    stream.isLog = true;
    return stream;
  }

  #meaningOf({ text, entry, program, line }: ReadLine): Meaning {
    const untimed = line.cut ? undefined : entry?.untimed;
    const recent = untimed === undefined ? undefined : this.#recent.get(untimed);
    if (recent && recent.program === program && recent.level === entry?.level) return recent;
    const meaning = this.#interpret(text, entry, program);
    return untimed === undefined ? meaning : this.#recent.set(untimed, meaning);
  }

  #interpret(text: string, entry: LogEntry | null, program: Program | undefined): Meaning {
    // An installer prints what the programs that it calls have said.
    const isQuoted = !entry && isInstaller(program);
    const known = this.#match(text, isQuoted ? undefined : program);
    const error = program === 'minikube' ? null : errorIn(text, entry);
    const isCounted = known !== undefined || error !== null;
    const message = isCounted && entry?.format === 'json' ? messageOf(entry) : undefined;
    return { level: entry?.level, program, known, error, message };
  }

  #addLine(read: ReadLine, meaning: Meaning, stream: LogStream): boolean {
    const { known, message } = meaning;
    if (known && isStale(known.pattern, read, stream)) return false;
    const error = inContext(meaning.error, read, stream);
    // What a pager cut off may have said the opposite.
    if (known && !(read.line.cut && known.pattern.shows === 'health'))
      this.#count(markedIfFatal(known, error), read, stream, message);
    const pattern = error && this.#unknown[error.level];
    if (!pattern || (known && accountsFor(known.pattern, error))) return known !== undefined;
    const captures = { group: error.template, message: error.text };
    this.#count(markedIfFatal({ pattern, captures }, error), read, stream, message);
    return true;
  }

  #count({ pattern, captures }: Match, read: ReadLine, stream: LogStream, message?: string): void {
    const { line, entry, event } = read;
    // A table can tell of several hosts.
    const target = captures.host ? this.streamOf({ ...line, host: captures.host }) : stream;
    target.count({
      pattern,
      captures,
      program: likelyProgram(pattern, read, stream),
      at: stream.at,
      order: ++this.#order,
      text: message ?? (entry?.format === 'json' ? messageOf(entry) : read.text),
      line,
      ms: captures.took ? parseGoDuration(captures.took) : Number(captures.ms ?? 0),
      times: event?.times ?? 1,
    });
  }
}

function markedIfFatal(match: Match, error: ErrorMessage | null): Match {
  return error?.level === 'fatal' ? { ...match, captures: { ...match.captures, fatal: 'yes' } } : match;
}

/** `systemctl status` and `talosctl service` name their unit only in its first line. */
function withContext(stream: LogStream, text: string): string {
  stream.unit = (statusHeading.exec(text) ?? talosHeading.exec(text))?.groups?.unit ?? stream.unit;
  stream.hasConditions ||= /^\s*Ready\s+(?:True|False|Unknown)\b/.test(text);
  return stream.unit && /^\s*(?:Active: |Process: |HEALTH {2}|STATE {2})/.test(text)
    ? `${stream.unit}: ${text.trim()}`
    : text;
}

/** A rule that weighs lines itself reads a node's conditions from its description, which outrank the events below. */
function isStale(
  { finding, weight }: LogPattern,
  { entry, event, text }: ReadLine,
  stream: LogStream,
): boolean {
  if (entry || weight || !finding) return false;
  return event ? stream.hasConditions : tableRow.test(text);
}

function inContext(
  error: ErrorMessage | null,
  { line, text }: ReadLine,
  stream: LogStream,
): ErrorMessage | null {
  // That is how a program that has been logging says why it exits.
  if (error && text.startsWith('Error: ') && stream.at !== null && line.unit === null)
    return { ...error, level: 'fatal' };
  // What a pager cut off may have made it a known message, and a harmless one.
  return error?.level === 'error' && line.cut && stream.wasCut ? null : error;
}

/** A harmless message is harmless only if the program outlives it. */
function accountsFor({ finding, shows, alongside }: LogPattern, { level }: ErrorMessage): boolean {
  return !alongside && (level !== 'fatal' || finding !== undefined || shows === 'stop');
}
