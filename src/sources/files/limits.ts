import { InputError } from '../../core/errors.ts';

export const limits = {
  /** Those that are opened, in one folder or archive. */
  files: 10_000,
  /** With those that are passed over: a sosreport holds tens of thousands. */
  entries: 200_000,
  /** Archives in archives. */
  archiveDepth: 3,
  /** All that one archive holds, unpacked. */
  archiveBytes: 20e9,
  heldZipBytes: 256e6,
  /** Members, or hosts. A log that names no member counts as one. */
  masters: 100,
  /** Series of metrics that are kept: of all API servers' pages, and past the first 20,000 of any other. */
  series: 500_000,
  /** Characters, as are the next two. */
  line: 4e6,
  json: 64e6,
  /** One object. The items of a list count singly. */
  yaml: 2e6,
  /** Brackets open at once on a line. */
  yamlDepth: 200,
  /** One file. */
  unpackedBytes: 4e9,
  /** Logs pack about 20 to 1, and gzip's best is 1,030. */
  packRatio: 700,
};

/** A file that cannot be read on. The message follows the file's name. */
export class Refusal extends InputError {}

/** The rest of a file is lost, and what came before it still counts. The message follows the file's name. */
export class Unreadable extends InputError {}
