import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import pLimit from 'p-limit';
import { Refusal } from './refusal.ts';

type Build = (request: FastifyRequest, reply: FastifyReply) => string | Promise<string>;
export type AddRoute = (path: string, build: Build) => void;

const mostWaiting = 64;

/**
 * Pages are built one at a time, with a turn of the event loop between them. A flood of requests would otherwise
 * hold up the replies to our own probes, and the cluster would be blamed for the delay.
 */
export function queuedRoutes(app: FastifyInstance): Record<'page' | 'json', AddRoute> {
  const limit = pLimit(1);
  const ofType =
    (type: string): AddRoute =>
    (path, build) => {
      app.get(path, async (request, reply) => {
        if (limit.pendingCount >= mostWaiting)
          throw new Refusal(429, 'Too many pages are being asked for at once.');
        const text = await limit(() => nextTurn().then(() => build(request, reply)));
        return reply.type(type).send(text);
      });
    };
  return { page: ofType('text/html; charset=utf-8'), json: ofType('application/json') };
}
