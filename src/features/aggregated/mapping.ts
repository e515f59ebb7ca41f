import type { Mapping } from '../../core/mapping.ts';
import { Metrics } from '../../parse/prometheus.ts';
import { isBuiltIn } from './objects.ts';

const family = 'aggregator_unavailable_apiservice';

export const aggregatorMapping: Mapping = {
  server: 'apiserver',
  families: [family],
  map: (samples) => {
    const all = new Metrics<typeof family>(samples).series(family);
    const down = all.flatMap(({ labels: { name }, value }) =>
      value > 0 && name && !isBuiltIn(name) ? name : [],
    );
    return { 'apiservices-unavailable': all.length > 0 ? down : null };
  },
};
