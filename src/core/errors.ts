import { redact } from './redact.ts';

/** Bad usage or unusable input. Its message is shown as it is, with no stack, and the exit code is 3. */
export class InputError extends Error {
  constructor(message: string) {
    super(redact(message));
  }
}

export function messageOf(error: unknown): string {
  return redact(error instanceof Error ? error.message : String(error));
}

/** The `code` of a system or library error. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

/** Why a file could not be used, without the system call and the path that Node.js adds. */
export function fileProblem(error: unknown): string {
  return /^E[A-Z]+: (?<problem>[^,]+)/.exec(messageOf(error))?.groups?.problem ?? messageOf(error);
}
