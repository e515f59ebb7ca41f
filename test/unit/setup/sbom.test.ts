import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import lock from '../../../package-lock.json' with { type: 'json' };

test('the build lists its bundled libraries for scanners, each once and at its locked version', () => {
  const dist = dirname(process.env.PLANEPROBE_UNDER_TEST!);
  expect(readdirSync(dist)).toContain('THIRD-PARTY-NOTICES.txt');
  const { bomFormat, components } = JSON.parse(readFileSync(join(dist, 'planeprobe.cdx.json'), 'utf8'));
  const urls = components.map(({ purl }) => purl);
  const locked = Object.entries(lock.packages).map(
    ([path, { version }]) => `pkg:npm/${path.replace(/.*node_modules\//, '').replace('@', '%40')}@${version}`,
  );
  expect(bomFormat).toBe('CycloneDX');
  expect(new Set(urls).size).toBe(urls.length);
  expect(locked).toEqual(expect.arrayContaining(urls));
  const names = components.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(['ssh2', 'undici', 'fastify', '@grpc/grpc-js', 'find-my-way']),
  );
  expect(names).not.toContain('vitest');
});
