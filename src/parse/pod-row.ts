import { isIP } from 'node:net';
import type { Line } from './reader.ts';
import { parseGoDuration } from './times.ts';

const row = new RegExp(
  [
    /^(?:kube-system\s+)?(?:pod\/)?(?<name>\S+)\s+(?<ready>\d+)\/\d+\s+(?<status>[A-Za-z]\S*)\s+/,
    /(?<restarts>\d+)\s+(?:\((?<ago>\S+) ago\)(?:\s+|$))?/,
    /(?:(?<age>\d\w*|<\w+>)(?:\s+(?<address>\S+)(?<more>\s)?)?)?/,
  ]
    .map(({ source }) => source)
    .join(''),
);

export interface PodRow {
  name: string;
  ready: boolean;
  status: string;
  restarts: number;
  restartedAgoMs: number | null;
  ageMs: number | null;
  address: string | undefined;
}

/** A control-plane pod's row in `kubectl get pods`. Null for any other line, and for a row that ends at its count. */
export function readPodRow({ text, cut }: Line): PodRow | null {
  const cells = /^\s*(?:kube-|etcd-|pod\/)/.test(text) ? row.exec(text.trim())?.groups : undefined;
  if (!cells) return null;
  const { name = '', ready, status = '', restarts, ago = '', age = '', address = '', more } = cells;
  if (ago === '' && age === '') return null;
  return {
    name,
    ready: ready !== '0',
    status,
    restarts: Number(restarts),
    restartedAgoMs: parseGoDuration(ago),
    ageMs: parseGoDuration(age),
    address: isIP(address) && (more ?? !cut) ? address : undefined,
  };
}
