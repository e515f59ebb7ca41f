import type { Line, Sighting } from '../reader.ts';
import type { Program } from './pattern.ts';
import { bystander, type Speaker } from './speaker.ts';
import { Tally, type Hit, type Position } from './tally.ts';

/** A program started, or was told to stop. */
export interface Turn extends Position {
  shows: 'start' | 'stop';
  program: Program | undefined;
}

const maxTallies = 300;
const maxTurns = 200;

/** The lines of one container run, or of one unit of one host, or of one command or file that says no more. */
export class LogStream {
  readonly first: Line;
  readonly speaker: Speaker;
  readonly host: string | null;
  /** The speaker, or else the last that a line has shown. */
  program: Program | undefined;
  /** Every program that a line has shown. */
  readonly programs = new Set<Program>();
  /** Set by etcd's reader, which knows whose log it is. */
  member: Sighting | undefined;
  readonly tallies = new Map<string, Tally>();
  /** The tallies that can show the end of a trouble. */
  readonly marks: Tally[] = [];
  readonly turns: Turn[] = [];
  from = Infinity;
  to = -Infinity;
  /** Of the last line that had a time. */
  at: number | null = null;
  /** Its times are a journal's, in a zone that is not known. */
  isLocalTime = false;
  /** How far the journal's time trailed a line's own, at most. */
  lagMs = 0;
  /** It holds a log's line, a known message or an event. */
  isLog = false;
  /** The node that its events are about. */
  node: string | undefined;
  /** The unit that `systemctl status` named in its first line. */
  unit: string | undefined;
  /** It is `kubectl describe node`, whose conditions say how it is now. The events below them do not. */
  hasConditions = false;
  /** The line at which kubectl last printed a table, so that the API server has answered. 0 if it never did. */
  answerLine = 0;
  wasCut = false;
  #last: (Pick<Hit, 'pattern' | 'program'> & { subject: string; tally: Tally }) | undefined;

  constructor(first: Line, speaker: Speaker) {
    this.first = first;
    this.speaker = speaker;
    this.host = speaker.host ?? first.host;
    if (speaker.program !== bystander) this.program = speaker.program;
  }

  /** It is a unit of a journal, or a container's log under its name. */
  get isCollected(): boolean {
    return this.speaker.name !== undefined && !this.speaker.isGuess;
  }

  addProgram(program: Program): void {
    if (program === this.program && this.programs.size > 0) return;
    this.programs.add(program);
    this.isLog = true;
    if (!this.speaker.program || this.speaker.isGuess) this.program = program;
  }

  /** The log is known up to that time. */
  reaches(at: number): void {
    this.at = at;
    if (at < this.from) this.from = at;
    if (at > this.to) this.to = at;
  }

  count(hit: Hit): void {
    const { pattern, captures, program, at, order } = hit;
    this.isLog = true;
    if (pattern.shows === 'start' || pattern.shows === 'stop') {
      this.turns.push({ shows: pattern.shows, program, at, order });
      if (this.turns.length > maxTurns) this.turns.shift();
    }
    this.#tallyOf(hit, captures.subject ?? captures.group ?? '')?.add(hit);
  }

  #tallyOf(hit: Hit, subject: string): Tally | undefined {
    const { pattern, captures, program } = hit;
    // Building the key costs more than counting the line.
    const last = this.#last;
    if (last?.pattern === pattern && last.program === program && last.subject === subject) return last.tally;
    const owner = pattern.weight ? subject : `${program ?? ''} ${subject}`;
    const key = owner === '' ? pattern.name : `${pattern.name} ${owner}`;
    let tally = this.tallies.get(key);
    if (!tally) {
      // A flood of subjects must not crowd out the line that tells of a crash.
      const room = subject === '' || captures.fatal ? 2 * maxTallies : maxTallies;
      if (this.tallies.size >= room) return undefined;
      this.tallies.set(key, (tally = new Tally(hit)));
      if (!pattern.finding) this.marks.push(tally);
    }
    this.#last = { pattern, program, subject, tally };
    return tally;
  }

  shift(ms: number): void {
    this.from += ms;
    this.to += ms;
    for (const turn of this.turns) if (turn.at !== null) turn.at += ms;
    for (const tally of this.tallies.values()) tally.shift(ms);
  }
}
