import { readFileSync } from 'node:fs';
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as tlsRequest } from 'node:https';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Credentials } from './pki.ts';

export interface RequestOptions {
  tls?: Partial<Credentials>;
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  timeoutMs?: number;
}

/** One request on a connection of its own. Anything but 2xx throws. */
export async function request(url: string, options: RequestOptions = {}): Promise<string> {
  const { tls, method, headers, body, timeoutMs = 15_000 } = options;
  const [ca, cert, key] = [tls?.ca, tls?.cert, tls?.key].map((path) => path && readFileSync(path));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const send = url.startsWith('https:') ? tlsRequest : plainRequest;
    send(
      url,
      { ca, cert, key, method, headers, agent: false, signal: AbortSignal.timeout(timeoutMs) },
      resolve,
    )
      .on('error', reject)
      .end(body);
  });
  const answer = await text(response);
  if (response.statusCode! >= 300)
    throw new Error(`${url} answered ${response.statusCode}: ${answer.slice(0, 1000)}`);
  return answer;
}

/** Whether the server at `ADDRESS:PORT` speaks first, as sshd does. Through a relay, connecting proves nothing. */
export function greets(target: string): Promise<boolean> {
  const { hostname, port } = new URL(`tcp://${target}`);
  return new Promise((resolve) => {
    const socket = connect(Number(port), hostname).setTimeout(2000, () => socket.destroy());
    socket.on('error', () => {}).on('close', () => resolve(socket.bytesRead > 0));
    socket.on('data', () => socket.destroy());
  });
}

/** The sum of the series in a Prometheus scrape whose name is `name` and whose line holds `labels`. */
export function sumMetric(scrape: string, name: string, labels = ''): number {
  return scrape
    .split('\n')
    .filter((line) => (line.startsWith(`${name} `) || line.startsWith(`${name}{`)) && line.includes(labels))
    .reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
}
