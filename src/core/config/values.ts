import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { isIP } from 'node:net';
import parseDuration from 'parse-duration';
import { z } from 'zod';

const unit = /^(?:\d+(?:\.\d+)?\s*(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)\s*)+$/i;

/** `5s` or `30d`, as milliseconds. A bare number is refused, since its unit would be a guess. */
export function duration(
  least: string,
  most: string,
  hint = '',
  ambiguous?: RegExp,
): z.ZodType<number, string> {
  const problem = `expected a duration with its unit, from ${least} to ${most}${hint}`;
  const ms = (text: string): number => parseDuration(text) ?? NaN;
  return z
    .string(problem)
    .trim()
    .refine(
      (text) => unit.test(text) && !ambiguous?.test(text) && ms(text) >= ms(least) && ms(text) <= ms(most),
      problem,
    )
    .transform(ms);
}

/** A mistake here deletes history, so `6M` and `120m` are refused: either may be meant as months. */
export const retention = duration(
  '1h',
  '3650d',
  '. Use h, d or w, such as 180d for six months: m could mean minutes or months',
  /^[\d.]+\s*m(?![a-z])/i,
);

function urlProblem(text: string): string | undefined {
  const url = URL.parse(text.replace('{host}', 'host'));
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    return 'expected a URL such as https://192.0.2.11:2379';
  }
  return url.username || url.password ? 'a URL must not hold a user or password' : undefined;
}

function urlSchema(completed: (text: string) => string): z.ZodString {
  return z
    .string()
    .trim()
    .superRefine((text, context) => {
      const message = urlProblem(completed(text));
      if (message) context.addIssue({ code: 'custom', message });
    });
}

/** May hold `{host}`, where the setting says so. */
export const url = urlSchema((text) => text);

/** As etcdctl takes it: a URL, or just HOST:PORT. */
const endpoint = urlSchema((text) => (/^[^/]+:\d+$/.test(text) ? `http://${text}` : text));

/** A list, or one string with commas as in ETCDCTL_ENDPOINTS. */
export const endpoints = z
  .union([z.array(z.string()), z.string()], 'expected a list of URLs')
  .transform((given) =>
    [given]
      .flat()
      .flatMap((text) => text.split(/[\s,;]+/))
      .filter(Boolean),
  )
  .pipe(z.array(endpoint).min(1, 'expected at least one URL').max(16));

export const port = z.int().min(1).max(65535);

export const address = z
  .string()
  .trim()
  .refine(
    (text) => isIP(text) !== 0 || /^[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?$/i.test(text),
    'expected an IP address or a host name',
  );

/** Names as a Host header has them. A port, or a whole URL from the address bar, is cut down to its name. */
export const hostNames = z.array(
  z
    .string()
    .trim()
    .transform((text) => hostNameOf(text.replace(/^https?:\/\//i, '')))
    .pipe(z.string().regex(/^(?:[\w.-]+|\[.+\])$/, 'expected a host name, such as planeprobe.example.com')),
);

/** In lower case, with no port and no final dot. Empty if it is no host. */
export function hostNameOf(host: string): string {
  return URL.parse(`http://${host}`)?.hostname.replace(/\.$/, '') ?? '';
}

/** A path on a master. It becomes the argument of a host verb, so it is kept plain. */
export const remotePath = z
  .string()
  .regex(/^\/[\w./*@+-]*$/, 'expected an absolute path of letters, digits and . _ - / * @ +');

export const listen = z
  .string()
  .trim()
  .refine((text) => {
    const digits = /^(?:\[[\da-f:.]+\]|[\w.-]*):(?<port>\d{1,5})$/i.exec(text)?.groups?.port;
    return digits !== undefined && Number(digits) <= 65535;
  }, 'expected HOST:PORT, such as 127.0.0.1:9847')
  .transform((text) => {
    const colon = text.lastIndexOf(':');
    return {
      host: text.slice(0, colon).replace(/^\[|\]$/g, '') || '::',
      port: Number(text.slice(colon + 1)),
    };
  });

/** Relative to `folder`, and with `~` as a shell would take it. */
export function localPath(path: string, folder: string): string {
  return resolve(folder, path.replace(/^~(?=\/|$)/, homedir()));
}
