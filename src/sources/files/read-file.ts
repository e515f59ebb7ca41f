import type { InputUse } from '../../core/report.ts';
import { codeOf, fileProblem } from '../../core/errors.ts';
import { plural } from '../../core/format.ts';
import type { Block, Claim, Line, Reading } from '../../parse/reader.ts';
import { Unwrapper } from '../../parse/unwrap/lines.ts';
import { logHead } from '../../parse/unwrap/wrappers.ts';
import { Documents } from './documents.ts';
import { Refusal, Unreadable } from './limits.ts';
import { LineSplitter, textOf } from './text.ts';
import type { PlainFile } from './unpack.ts';

export interface Listeners {
  /** Asked first; what they claim goes no further. */
  exclusive: Reading[];
  shared: Reading[];
}

/** Streams one file past the readers, and says what became of it. */
export async function readFile(
  { name: file, origin, content }: PlainFile,
  { exclusive, shared }: Listeners,
  clock: number,
): Promise<InputUse> {
  const use: InputUse = { file, takenFor: [], lines: 0, linesUsed: 0, notes: [] };
  const note = (text: string): void => {
    if (use.notes.length < 5) use.notes.push(text);
  };
  const label = (claim: Claim): void => {
    if (claim && !use.takenFor.includes(claim)) use.takenFor.push(claim);
  };
  /** The block whose last line was a log's record that no reader of tables took. */
  let inRecordsOf: Block | null = null;
  const offer = (readings: Reading[], line: Line): boolean => {
    let claimed: Claim;
    for (const reading of readings) {
      const claim = reading.line?.(line, claimed);
      if (!claim) continue;
      label(claim);
      claimed ??= claim;
      if (readings === exclusive) break;
      if (!reading.readsRecords) inRecordsOf = null;
    }
    return claimed !== undefined;
  };
  const ofRecords = shared.filter(({ readsRecords }) => readsRecords);
  const share = (line: Line): boolean => {
    const isRecord = logHead.test(line.text);
    if (isRecord && inRecordsOf === line.block) return offer(ofRecords, line);
    inRecordsOf = isRecord ? line.block : null;
    return offer(shared, line);
  };
  const all = [...exclusive, ...shared];
  const documents = new Documents({
    json: (body, first) => all.map((reading) => reading.json?.(body, first)),
    kube: (document) => all.map((reading) => reading.document?.(document)).find(Boolean),
    used: (claims, lines) => {
      claims.forEach(label);
      use.linesUsed += lines;
    },
    giveBack: (line) => {
      if (share(line) && line.text !== '') use.linesUsed++;
    },
    lose: (reason) => {
      use.lost ??= reason;
      note(reason);
    },
  });
  const last = { unused: false };
  const unwrapper = new Unwrapper({ file, ...origin }, clock, (line, pieces) => {
    const taken = offer(exclusive, line);
    if (!taken && documents.take(line)) return;
    const used = taken || share(line);
    if (line.text === '') return;
    if (used) use.linesUsed += pieces;
    last.unused = !used && line.cut;
  });
  const splitter = new LineSplitter((text) => unwrapper.push(text));

  try {
    const failure = await feed(content, splitter);
    if (failure) {
      use.lost = splitter.lines > 0 ? `${failure} (${plural(splitter.lines, 'line')} read)` : failure;
      note(use.lost);
    }
    unwrapper.end(splitter.end());
    documents.end();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Half a file could pass for a healthy whole.
    if (use.linesUsed > 0) throw new Refusal(`${file}: ${error.message}`);
    return { ...use, lines: splitter.lines, notes: [error.message], lost: error.message };
  }
  if (unwrapper.passedOver > 0)
    note(`${plural(unwrapper.passedOver, 'line')} of pods outside the control plane were passed over`);
  if (last.unused && use.linesUsed > 0)
    note('its last line was not used: it has no line end, so it may be cut off');
  if (use.linesUsed === 0 && use.notes.length === 0)
    note(unwrapper.isBlank ? 'it is empty' : 'it is not recognised');
  return { ...use, lines: splitter.lines };
}

/** Gives the reason if the file could not be read to its end. */
async function feed(stream: AsyncIterable<Uint8Array>, splitter: LineSplitter): Promise<string | null> {
  try {
    for await (const text of textOf(stream)) splitter.write(text);
    return null;
  } catch (error) {
    if (error instanceof Unreadable) return error.message;
    const code = codeOf(error);
    if (typeof code !== 'string' || code.startsWith('ERR_')) throw error;
    return fileProblem(error);
  }
}
