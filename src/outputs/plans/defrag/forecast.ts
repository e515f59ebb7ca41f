import type { MemberFacts } from '../../../core/facts.ts';
import { bytes, plural } from '../../../core/format.ts';
import type { Forecast } from '../types.ts';

/** A defrag copies what is in use. This rate suits a master with an SSD and CPU to spare. */
const assumedBytesPerSecond = 50e6;
/** Past defrags that imply more than this may have been of a smaller database, and say nothing about this one. */
const credibleBytesPerSecond = 200e6;

export function forecastOf(member: MemberFacts): Forecast | null {
  const { dbSizeBytes: size, dbSizeInUseBytes: inUse, defragsTotal, defragSecondsTotal } = member;
  if (size === null || inUse === null) return null;
  const pause =
    defragsTotal && defragSecondsTotal && defragSecondsTotal / defragsTotal >= inUse / credibleBytesPerSecond
      ? {
          pauseSeconds: defragSecondsTotal / defragsTotal,
          pauseBasis: `mean of its ${plural(defragsTotal, 'past defrag')}`,
        }
      : {
          pauseSeconds: inUse / assumedBytesPerSecond,
          pauseBasis: `assuming ${bytes(assumedBytesPerSecond)}/s`,
        };
  // Generous, since a time-out stops only etcdctl: the member carries on, with nobody watching.
  const worstSeconds = 30 + 10 * Math.max(pause.pauseSeconds, size / assumedBytesPerSecond);
  return {
    gainBytes: Math.max(0, size - inUse),
    ...pause,
    timeoutSeconds: Math.ceil(worstSeconds / 30) * 30,
  };
}
