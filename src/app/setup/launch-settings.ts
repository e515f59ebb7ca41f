import { parseEnv } from 'node:util';
import { parse } from 'yaml';
import { z } from 'zod';

/** How a server was started, by the names of its flags: `data-dir`. */
export type LaunchSettings = Partial<Record<string, string>>;

const words = z.array(z.coerce.string()).default([]);
const podSchema = z.object({
  spec: z.object({ containers: z.array(z.object({ command: words, args: words })) }),
});

/** A static pod's manifest. */
export function fromManifest(text: string): LaunchSettings {
  const [{ command, args } = { command: [], args: [] }] = podSchema.parse(parse(text, { logLevel: 'error' }))
    .spec.containers;
  const line = [...command, ...args];
  return Object.fromEntries(
    line.flatMap((word, index) => {
      const { name, value = line[index + 1] } =
        /^--(?<name>[\w-]+)(?:=(?<value>.*))?$/s.exec(word)?.groups ?? {};
      return name === undefined ? [] : [[name, value]];
    }),
  );
}

/** `ETCD_DATA_DIR` becomes `data-dir`, and `ETCDCTL_CERT` becomes `etcdctl-cert`. */
export function fromEnvironmentFile(text: string): LaunchSettings {
  return Object.fromEntries(
    Object.entries(parseEnv(text) as LaunchSettings).map(([name, value]) => [
      name
        .replace(/^ETCD_/, '')
        .toLowerCase()
        .replaceAll('_', '-'),
      value,
    ]),
  );
}

/** etcd's own `--config-file`. */
export function fromConfigFile(text: string): LaunchSettings {
  const settings = z.record(z.string(), z.unknown()).parse(parse(text, { logLevel: 'error' }));
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) => (typeof value === 'string' ? [[name, value]] : [])),
  );
}

/** The URLs of a setting such as `a=https://x:2380,b=https://y:2380`. */
export function urlsIn(setting = ''): URL[] {
  return setting
    .split(',')
    .flatMap((item) => URL.parse(item.trim().replace(/^[^=/]*=/, '')) ?? [])
    .filter(({ protocol }) => ['http:', 'https:'].includes(protocol));
}
