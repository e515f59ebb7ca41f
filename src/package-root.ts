import { fileURLToPath } from 'node:url';

/** A file that ships with the package. This module and every built chunk lie one folder below its root. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}
