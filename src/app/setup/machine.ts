import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { readText } from '../../core/decode.ts';
import { codeOf, fileProblem, InputError } from '../../core/errors.ts';

/** The files of the machine that planeprobe runs on. */
export interface Machine {
  hostname: string;
  has: (path: string) => boolean;
  read: (path: string) => string | undefined;
}

export class NeedsRoot extends InputError {}

/** A file that may not be read is not an absent one: the machine may still be a master. */
function unlessAbsent<T>(path: string, use: (path: string) => T): T | undefined {
  try {
    return use(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(String(codeOf(error)))) return undefined;
    throw new NeedsRoot(
      `No cluster was named, and ${path} cannot be read: ${fileProblem(error)}.\n` +
        'On a master, run planeprobe with sudo. Elsewhere, name the cluster with --kubeconfig, --endpoints or --config.',
    );
  }
}

export const thisMachine: Machine = {
  hostname: hostname(),
  has: (path) => unlessAbsent(path, (file) => statSync(file)) !== undefined,
  read: (path) => unlessAbsent(path, readText),
};
