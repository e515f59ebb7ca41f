import { InputError } from '../../core/errors.ts';

export const limits = {
  files: 10_000,
  /** Members, or hosts. A log that names no member counts as one. */
  masters: 100,
  /** Characters, as are the next two. */
  line: 4e6,
  json: 64e6,
  /** One object. The items of a list count singly. */
  yaml: 2e6,
  /** Brackets open at once on a line. */
  yamlDepth: 200,
  unpackedBytes: 4e9,
  /** Logs pack about 20 to 1, and gzip's best is 1,030. */
  packRatio: 700,
};

/** A file that cannot be read on. The message follows the file's name. */
export class Refusal extends InputError {}
