import { hasJustRestarted } from '../../core/facts.ts';
import { iso } from '../../core/format.ts';
import { lowest, median } from '../../core/numbers.ts';
import type { Measurements } from '../../core/rule.ts';
import { labelOf } from '../../core/phrases.ts';

/** Large answers or watches on one route. */
export interface TransferFacts {
  of: 'large-answers' | 'early-watches';
  to: 'balancer' | 'apiserver';
  /** The master, or the balancer's address. */
  subject: string;
  /** How many in a row, up to now, were slow, cut off or ended early for a reason that lies on this route. */
  spoiled: number;
  /** Their median time, or that of a large answer that was in time. */
  ms: number | null;
  cut: boolean;
}

function onRoutes({ evidence, topology, window }: Measurements, of: TransferFacts['of']): TransferFacts[] {
  const own = window.routes.find(({ kubeconfig }) => kubeconfig);
  const all = evidence.each(of).flatMap(({ subject, value }): TransferFacts[] => {
    const isOwn = subject === 'cluster';
    if (!value || (isOwn && !own)) return [];
    return [
      {
        of,
        to: isOwn && own?.to === 'balancer' ? 'balancer' : 'apiserver',
        subject: isOwn && own ? own.subject : labelOf(topology, subject),
        spoiled: value.spoiled.length,
        ms: median(value.spoiled) ?? ('goodMs' in value ? value.goodMs : null) ?? null,
        cut: 'cut' in value ? value.cut : true,
      },
    ];
  });
  // The kubeconfig may name one of the servers by another name.
  return all.filter((it) => all.find(({ subject }) => subject === it.subject) === it);
}

/** TCP needs a few round trips to get up to speed. */
const roundTrips = 6;
/** Routes that share a narrow link differ by less. */
const timesSlower = 10;

function liesOnRoute({ window }: Measurements, own: TransferFacts, all: TransferFacts[]): boolean {
  const servers = all.filter((it) => it !== own && it.to === 'apiserver');
  // The balancer only passes on what a server does.
  if (own.to === 'balancer' && servers.some(({ spoiled }) => spoiled > 0)) return false;
  if (own.cut) return true;
  // If all are slow, planeprobe's own link may be narrow.
  const quickestMs = lowest(servers.map(({ ms }) => ms)) ?? Infinity;
  const route = window.routes.find(({ to, subject }) => to === own.to && subject === own.subject);
  const fairMs = Math.max(timesSlower * quickestMs, roundTrips * (route?.phaseMs.connect ?? 0));
  return (own.ms ?? 0) >= fairMs;
}

export function measureTransfers(measurements: Measurements): TransferFacts[] {
  const { round, now } = measurements;
  // A server that stops ends all that it was sending.
  const isRestarting = round.apiServers.some((it) => it.state === 'down' || hasJustRestarted(it, iso(now)));
  return (['large-answers', 'early-watches'] as const).flatMap((of) => {
    const all = onRoutes(measurements, of);
    return all.map((it) => {
      const counts = liesOnRoute(measurements, it, all) && !(it.cut && isRestarting);
      return counts ? it : { ...it, spoiled: 0 };
    });
  });
}
