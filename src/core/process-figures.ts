// Figures that etcd and the API server export alike.
import type { FigureType } from './figure.ts';
import { seriesOf } from './series.ts';

export function openFiles(server: 'etcd' | 'apiserver', name: string): FigureType {
  return {
    title: `${name} open files, of its limit`,
    says: 'it has {value} of the files open that it may',
    at: [server, 'files'],
    kind: 'use',
    unit: 'percent',
    from: seriesOf(server).level('process_open_fds', 'process_max_fds'),
    floor: 60,
    limit: 85,
    decisive: true,
    warns: 'fault',
  };
}
