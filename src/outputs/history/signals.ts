import { number } from '../../core/format.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Signal } from '../../core/view.ts';
import { listed } from '../../features/features.ts';
import type { Reading } from './points.ts';

/** History works this one out itself, from two rounds. */
const writes: Signal = {
  name: 'writesPerSecond',
  read: () => [],
  chart: { title: 'Writes a second', format: number, floor: 10, further: true },
};

export const signals: readonly Signal[] = [...listed((feature) => feature.signals), writes];

/** What one round adds to the charts. */
export function readingsOf(report: ClusterReport): Reading[] {
  return signals.flatMap(({ name, read, keep }) =>
    read(report).flatMap(([subject, value]): Reading[] =>
      typeof value === 'number' && Number.isFinite(value) ? [[name, subject, value, keep]] : [],
    ),
  );
}
