// Times a wait for a server, without the delays that are planeprobe's own.

/** What sending a request and taking its answer may cost us while the server works. */
const ownWorkMs = 1;
const lookEveryMs = 50;

/** How many turns of the event loop it can take to send a request, or to take its answer. */
export const turnsOf = { socket: 2, library: 4 } as const;

function busyMs(): number {
  return performance.eventLoopUtilization().active;
}

/**
 * Starts now. What it returns must be called: that stops it, and gives the milliseconds spent waiting.
 *
 * Our own work can hold the request back at first, and leave the answer unread at the end, so that work is taken off.
 * In between the server is the one that is late, however busy we are.
 */
export function stopwatch(turns: number = turnsOf.library): () => number {
  const began = performance.now();
  const busyAtStart = busyMs();
  // Each look is in another turn of the loop.
  const busyAtLooks: number[] = [];
  const timer = setInterval(() => busyAtLooks.push(busyMs()), lookEveryMs).unref();
  return () => {
    clearInterval(timer);
    const took = performance.now() - began;
    const between = busyAtLooks.slice(turns - 2, 1 - turns);
    const busyBetween = (between.at(-1) ?? 0) - (between[0] ?? 0);
    const heldUp = Math.max(0, busyMs() - busyAtStart - busyBetween - ownWorkMs);
    return Math.round((took - heldUp) * 10) / 10;
  };
}
