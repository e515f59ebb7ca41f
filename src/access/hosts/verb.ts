/** One thing that planeprobe may do on a host. */
export interface Verb {
  /** What it reads, for the security page. */
  does: string;
  /** Whether it needs root to see everything. Without root it reports what it could not read. */
  root: boolean;
  /**
   * One pattern per argument, without anchors, valid both in JavaScript and for `grep -E`, so that a forced
   * command checks exactly what planeprobe checks. No pattern admits a space or a quote.
   */
  args: readonly string[];
  /** POSIX sh. Arguments arrive as $1, $2 and so on. */
  script: string;
}

/** Printed before and after a verb, on both outputs. What lies outside is from a .bashrc, sshrc or sudo. */
export const boundary = '--planeprobe-output--';

/** Runs shell commands between two boundaries, and exits with their code. */
export function framed(commands: string): string {
  const mark = `echo ${boundary}; echo ${boundary} >&2`;
  return `${mark}\n(\n${commands}\n) </dev/null\ncode=$?\n${mark}\nexit "$code"\n`;
}

export const argument = {
  address: '[0-9A-Za-z:][0-9A-Za-z.:_-]{0,252}',
  number: '[0-9]{1,20}',
  port: '[0-9]{1,5}',
  path: '/[0-9A-Za-z_./*@+-]{0,255}',
  unit: '[0-9A-Za-z_][0-9A-Za-z_.@-]{0,100}',
} as const;
