import { readingsOf } from '../../core/figure.ts';
import type { FigureType, FigureTypes } from '../../core/figure.ts';
import { millis } from '../../core/format.ts';
import type { Feature } from '../feature.ts';
import { largeAnswers } from './probes/large-answers.ts';
import { measureTransfers } from './measure.ts';
import type { TransferFacts } from './measure.ts';
import { transferKinds } from './observations.ts';
import { watches } from './probes/watches.ts';

const thresholds = {
  slowLargeAnswerMs: [
    300,
    'The time in which an answer of 400 kB arrives, while it is quick on another route',
  ],
  earlyWatchSeconds: [15, 'A watch that ends sooner has ended early; three in a row are a fault'],
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof transferKinds> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    transfers: TransferFacts[];
  }
}

function noteOf({ of, ms, cut }: TransferFacts): string {
  if (of === 'early-watches') return `ended after ${millis(ms ?? 0)}`;
  return cut ? 'were cut off' : `took ${millis(ms ?? 0)} or more for 400 kB`;
}

function spoiledOn(of: TransferFacts['of'], to: TransferFacts['to']): FigureType {
  const ofRoutes = readingsOf(
    ({ transfers }) => transfers.filter((it) => it.of === of && it.to === to),
    ['subject'],
    (it) => ({
      subject: it.subject,
      ...(to === 'balancer' && { hosts: [] }),
      labels: { subject: it.subject },
      note: noteOf(it),
    }),
  );
  const count = ({ spoiled }: TransferFacts): number => spoiled;
  const isLarge = of === 'large-answers';
  const way = to === 'balancer' ? 'through the balancer' : 'from an API server';
  return {
    title: isLarge
      ? `Large answers ${way} that are slow or cut, in a row`
      : `Watches ${way} that end early, in a row`,
    says: `{value} ${isLarge ? 'large answers' : 'watches'} in a row {note}`,
    at: [to, 'calls'],
    kind: 'errors',
    unit: 'number',
    from: ofRoutes(count, count),
    floor: 1,
    limit: 1,
    uneven: true,
  };
}

const [largeOfServer, largeOfBalancer] = [
  spoiledOn('large-answers', 'apiserver'),
  spoiledOn('large-answers', 'balancer'),
];
const watchesOfBalancer = spoiledOn('early-watches', 'balancer');

/** The servers' own routes are sound at the same time, so nothing behind the balancer explains it. */
const ofBalancerAlone = { internal: true, decisive: true } as const;

const figures: FigureTypes = {
  apiserver_spoiled_large_answers: { ...largeOfServer, harm: 'slow' },
  apiserver_narrow_route: { ...largeOfServer, at: ['apiserver', 'network'], internal: true },
  balancer_spoiled_large_answers: { ...largeOfBalancer, harm: 'slow' },
  balancer_narrow_route: { ...largeOfBalancer, ...ofBalancerAlone, at: ['balancer', 'network'] },
  apiserver_early_watches: { ...spoiledOn('early-watches', 'apiserver'), harm: 'failing' },
  balancer_early_watches: { ...watchesOfBalancer, harm: 'failing' },
  balancer_ends_watches: { ...watchesOfBalancer, ...ofBalancerAlone, at: ['balancer', 'config'] },
};

/** Answers that are large or last long, which small reads say nothing about. */
export const transfers: Feature = {
  kinds: transferKinds,
  probes: [largeAnswers, watches],
  thresholds,
  figures,
  summarize: (measurements) => ({ transfers: measureTransfers(measurements) }),
};
