import { z } from 'zod';

const result = z.object({
  error: z.string().optional(),
  end: z.object({ sum_received: z.object({ bits_per_second: z.number() }).optional() }).optional(),
});

/** What `iperf3 --json` printed. It exits 0 even when refused, and its retransmits mean nothing on a full link. */
export function readIperfJson(json: unknown): { bitsPerSecond: number } | { error: string } {
  const { error, end } = result.safeParse(json).data ?? {};
  if (error !== undefined || !end?.sum_received) return { error: error ?? 'iperf3 printed no result' };
  return { bitsPerSecond: end.sum_received.bits_per_second };
}
