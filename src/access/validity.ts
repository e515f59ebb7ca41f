import { X509Certificate } from 'node:crypto';
import { z } from 'zod';

/** In milliseconds since 1970. */
export interface Validity {
  validFrom: number;
  expiresAt: number;
}

/** Seconds since 1970, up to the year 9999. */
const seconds = z.number().min(0).max(253_402_300_799);
const claims = z.object({ iat: seconds, exp: seconds });

/** Undefined unless it is a JSON web token that says when it was issued and when it ends. */
export function tokenValidity(token = ''): Validity | undefined {
  const [, payload = ''] = token.split('.');
  try {
    const { iat, exp } = claims.parse(JSON.parse(Buffer.from(payload, 'base64url').toString()));
    return { validFrom: iat * 1000, expiresAt: exp * 1000 };
  } catch {
    return undefined;
  }
}

export function validityOf({ validFrom, validTo }: X509Certificate): Validity {
  return { validFrom: Date.parse(validFrom), expiresAt: Date.parse(validTo) };
}

/** Of the first certificate. Undefined if there is none that can be read. */
export function certificateValidity(certificate: string | Buffer = ''): Validity | undefined {
  try {
    return validityOf(new X509Certificate(certificate));
  } catch {
    return undefined;
  }
}
