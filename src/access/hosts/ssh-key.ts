import { createPrivateKey, type KeyObject } from 'node:crypto';
import ssh2 from 'ssh2';
import { readText } from '../../core/decode.ts';
import { AccessError } from '../failure.ts';

/** SSH's wire format: each field follows its length. */
function fields(...values: (Buffer | string)[]): Buffer {
  return Buffer.concat(
    values.flatMap((value) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(value.length);
      return [length, Buffer.from(value)];
    }),
  );
}

/** The only format in which ssh2 reads Ed25519, and one that Node.js cannot write. */
function openSshFormat(key: KeyObject): string {
  const { x = '', d = '' } = key.export({ format: 'jwk' });
  const point = Buffer.from(x, 'base64url');
  const publicKey = fields('ssh-ed25519', point);
  const secret = fields(Buffer.concat([Buffer.from(d, 'base64url'), point]), '');
  // Two equal check numbers come first, and padding to a multiple of 8 bytes last.
  const privateKey = Buffer.concat([Buffer.alloc(8), publicKey, secret, Buffer.of(1, 2, 3, 4, 5)]);
  const head = [Buffer.from('openssh-key-v1\0'), fields('none', 'none', ''), Buffer.of(0, 0, 0, 1)];
  const body = Buffer.concat([...head, fields(publicKey, privateKey)]).toString('base64');
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body}\n-----END OPENSSH PRIVATE KEY-----`;
}

function converted(pem: string): string {
  const key = createPrivateKey(pem);
  if (key.asymmetricKeyType === 'ed25519') return openSshFormat(key);
  return String(key.export({ format: 'pem', type: key.asymmetricKeyType === 'ec' ? 'sec1' : 'pkcs1' }));
}

/** A private key file in a format that ssh2 reads, which PKCS#8 is not. */
export function readSshKey(file: string): string {
  const text = readText(file).trim();
  const usable = (key: string): boolean => !(ssh2.utils.parseKey(key) instanceof Error);
  try {
    const key = usable(text) ? text : converted(text);
    if (usable(key)) return key;
  } catch {
    // OpenSSL's own words, such as "DECODER routines::unsupported", help nobody.
  }
  throw new AccessError('login', `${file} is not a whole RSA, ECDSA or Ed25519 private key`);
}
