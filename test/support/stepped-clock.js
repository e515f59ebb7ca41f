// Preloaded with --import, it sets one process's wall clock off by the milliseconds in CLOCK_OFFSET_FILE.
import { readFileSync } from 'node:fs';

let offset = 0;
setInterval(
  () => (offset = Number(readFileSync(process.env.CLOCK_OFFSET_FILE, 'utf8') || offset)),
  50,
).unref();

const real = Date.now;
Date.now = () => real() + offset;
globalThis.Date = new Proxy(Date, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [Date.now()])),
});
