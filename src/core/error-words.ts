// The words in which the kernel, Go and TLS say what a program lacks. They are the same in every program and version.
import type { Component, Resource } from './graph.ts';

export interface Lack {
  /** Default: the program that logs it. */
  component?: Component;
  resource: Resource;
  /** The trouble starts here. Other errors may be the effect of a fault elsewhere, or of one bad client. */
  decisive?: true;
}

const lacks: [RegExp, Lack][] = [
  [
    /no space left on device|read-only file system|input\/output error|disk quota exceeded/i,
    { component: 'host', resource: 'disk', decisive: true },
  ],
  // A pod that passes its own limit says nothing of the host.
  [
    /cannot allocate memory|(?<!cgroup )out of memory/i,
    { component: 'host', resource: 'memory', decisive: true },
  ],
  [
    /failed to create new OS thread|pthread_create failed|cannot fork|fork\b.*(?:temporarily unavailable|rejected)|^Unable to exec$/i,
    { component: 'host', resource: 'process', decisive: true },
  ],
  [
    /table full, dropping|neighbou?r table overflow|cannot assign requested address|address already in use|no buffer space available/i,
    { component: 'host', resource: 'network', decisive: true },
  ],
  [/too many open files/i, { resource: 'files', decisive: true }],
  [/crc mismatch|checksum mismatch|\bcorrupt/i, { resource: 'data' }],
  [
    /lookup \S+ .*(?:i\/o timeout|server misbehaving)|network is unreachable/i,
    { component: 'host', resource: 'network' },
  ],
  // What a server says of its callers' handshakes is about them.
  [/handshake error from|rejected connection/i, { component: 'client', resource: 'certificate' }],
  [/remote error: tls: [\w ]*certificate/i, { resource: 'certificate' }],
  [
    /etcdserver: (?:permission denied|user name is empty|invalid auth token|request is too large)|cluster ID mismatch/i,
    { component: 'etcd', resource: 'config' },
  ],
  [/: permission denied|no such file or directory/i, { resource: 'config' }],
];

export function lackIn(error: string): Lack | undefined {
  return lacks.find(([words]) => words.test(error))?.[1];
}
