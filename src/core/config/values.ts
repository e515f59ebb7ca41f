import { isIP } from 'node:net';
import parseDuration from 'parse-duration';
import { z } from 'zod';

const unit = /^(\d+(\.\d+)?\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)\s*)+$/i;

/** `5s` or `30d`, as milliseconds. A bare number is refused, since its unit would be a guess. */
export function duration(least: string, most: string): z.ZodType<number, string> {
  const problem = `expected a duration with its unit, from ${least} to ${most}`;
  const ms = (text: string): number => parseDuration(text) ?? NaN;
  return z
    .string(problem)
    .trim()
    .refine((text) => unit.test(text) && ms(text) >= ms(least) && ms(text) <= ms(most), problem)
    .transform(ms);
}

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
    (text) => isIP(text) !== 0 || /^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$/i.test(text),
    'expected an IP address or a host name',
  );

/** A path on a master. It becomes the argument of a host verb, so it is kept plain. */
export const remotePath = z
  .string()
  .regex(/^\/[\w./*@+-]*$/, 'expected an absolute path of letters, digits and . _ - / * @ +');

export const listen = z
  .string()
  .trim()
  .refine((text) => {
    const [, digits] = /^(?:\[[\da-f:.]+\]|[\w.-]*):(\d{1,5})$/i.exec(text) ?? [];
    return digits !== undefined && Number(digits) <= 65535;
  }, 'expected HOST:PORT, such as 127.0.0.1:9847')
  .transform((text) => {
    const colon = text.lastIndexOf(':');
    return {
      host: text.slice(0, colon).replace(/^\[|\]$/g, '') || '::',
      port: Number(text.slice(colon + 1)),
    };
  });
